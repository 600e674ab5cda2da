package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"atoll.dev/atoll/internal/testbed"
)

// frozenFormat holds what a release wrote, and every later one must open. Its keys have never served a real hub.
const frozenFormat = "testdata/format1"

// frozenFields are the values of some fields of each object, by namespace and name.
type frozenFields map[string]map[string]map[string]string

func mustFreeze(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

// awaitFrozenObjects checks that a hub has all that the frozen one had.
func awaitFrozenObjects(t *testing.T, hub *testbed.Hub) {
	t.Helper()
	var want frozenFields
	content, err := os.ReadFile(filepath.Join(frozenFormat, "objects.json"))
	mustFreeze(t, errors.Join(err, json.Unmarshal(content, &want)))
	for namespace, objects := range want {
		for ref, fields := range objects {
			for path, value := range fields {
				hub.In(namespace).Await(ref, path, value)
			}
		}
	}
}

func TestAFrozenDataFolderStillOpens(t *testing.T) {
	t.Parallel()
	awaitFrozenObjects(t, testbed.OpenHub(t, thaw(t, filepath.Join(frozenFormat, "folder.tar.gz"))))
}

// TestFreeze makes the files of a new format. It never replaces any.
func TestFreeze(t *testing.T) {
	if os.Getenv("ATOLL_FREEZE") == "" {
		t.Skip("set ATOLL_FREEZE to make " + frozenFormat)
	}
	mustFreeze(t, errors.Join(os.MkdirAll(filepath.Dir(frozenFormat), 0o755), os.Mkdir(frozenFormat, 0o755)))
	// A member that pulls leaves no token and no address in the hub.
	testbed.Pull(t)
	f := testbed.Private(t, 1)
	shop := f.Hub.In("shop")
	shop.CreateNamespace()
	secret := func(name string) string {
		return `{apiVersion: v1, kind: Secret, metadata: {name: ` + name + `, namespace: shop}, stringData: {password: throwaway}}`
	}
	shop.Apply(propagation("shop", deployments+`, {apiVersion: v1, kind: Secret, name: login}`, "a"), deployment("cart", "cart:1", 2), secret("login"),
		`{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: labels}, spec: {resourceSelectors: [`+deployments+`],
  overrideRules: [{overriders: {labelsOverrider: [{operator: add, value: {tailored: "yes"}}]}}]}}`,
		gadgetDefinition, gadget("g1", "size: 3"), workOf("parts", []string{secret("in-work")}),
		fedNamespace(fedEverywhere), fedObject("Secret", "federated", fedOn("a"), `template: {stringData: {password: throwaway}}`))
	for _, name := range []string{"login", "in-work", "federated"} {
		f.A.In("shop").Await("secret/" + name)
	}
	shop.Await("rb/cart-deployment", fullyApplied, "True")
	// A change that waits for approval leaves a held revision in the store.
	shop.Apply(configMap("staged", "v: one"), propagation("staged", `{apiVersion: v1, kind: ConfigMap, name: staged}`, "a"))
	shop.Await("rb/staged-configmap", fullyApplied, "True")
	shop.Apply(`{apiVersion: atoll.dev/v1alpha1, kind: RolloutPolicy, metadata: {name: careful},
  spec: {resourceSelectors: [{kind: ConfigMap}], stages: [{name: all, clusterSelector: {}, requireApproval: true}]}}`)
	shop.Await("rollouts.v1alpha1.atoll.dev/staged-configmap", "status.phase", "Complete")
	shop.Apply(configMap("staged", "v: two"))
	shop.Await("rollouts.v1alpha1.atoll.dev/staged-configmap", "status.phase", "AwaitingApproval")

	// A binding's UID and time are those of its record, so one that was lost and made again does not pass.
	record := []string{"metadata.creationTimestamp", "spec.clusters", "spec.resource.uid"}
	fields := frozenFields{"shop": {}, "a": {}}
	for ref, paths := range map[string][]string{
		"shop deployment/cart": {"spec.replicas", image, "metadata.finalizers"}, "shop secret/login": {"data"}, "shop gadgets.v1.shop.example/g1": {"spec"},
		"shop pp/shop": {"spec.resourceSelectors", "spec.placement.clusterAffinity"}, "shop op/labels": {"spec.overrideRules"},
		"shop federatedsecret/federated": {"spec"}, "shop federatednamespace/shop": {"spec"}, "a manifestwork/shop-parts": {"spec.workload"},
		"shop rb/cart-deployment": record, "shop rb/login-secret": record, "shop rb/federated-federatedsecret": record, "a rb/shop-parts-manifestwork": record,
		"shop rollouts.v1alpha1.atoll.dev/staged-configmap": {"status.goodRevision", "status.revision"}, "shop rolloutpolicy/careful": {"spec"},
		"a cluster/a": {"spec.id", `metadata.annotations.atoll\.dev/agent-key`},
	} {
		namespace, ref, _ := strings.Cut(ref, " ")
		o := f.Hub.In(namespace).Await(ref)
		fields[namespace][ref] = map[string]string{}
		if o.GetUID() != "" {
			paths = append(paths, "metadata.uid")
		}
		for _, path := range paths {
			if fields[namespace][ref][path] = o.Field(path); o.Field(path) == "" {
				t.Errorf("%s has no %s", ref, path)
			}
		}
	}
	content, err := json.MarshalIndent(fields, "", "  ")
	mustFreeze(t, errors.Join(err, os.WriteFile(filepath.Join(frozenFormat, "objects.json"), append(content, '\n'), 0o644)))
	f.Hub.Atoll("backup", filepath.Join(frozenFormat, "hub.backup"))
	f.Hub.Stop()
	mustFreeze(t, os.Remove(filepath.Join(f.Hub.DataDir, "admin.kubeconfig")))
	mustFreeze(t, os.WriteFile(filepath.Join(frozenFormat, "folder.tar.gz"), freeze(t, os.DirFS(f.Hub.DataDir)), 0o644))
}

func freeze(t *testing.T, folder fs.FS) []byte {
	var packed bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	archive := tar.NewWriter(compressed)
	mustFreeze(t, errors.Join(archive.AddFS(folder), archive.Close(), compressed.Close()))
	return packed.Bytes()
}

func thaw(t *testing.T, path string) (folder string) {
	packed, err := os.ReadFile(path)
	mustFreeze(t, err)
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	mustFreeze(t, err)
	folder = t.TempDir()
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return folder
		}
		mustFreeze(t, err)
		if path := filepath.Join(folder, header.Name); header.FileInfo().IsDir() {
			mustFreeze(t, os.Mkdir(path, 0o700))
		} else {
			content, err := io.ReadAll(archive)
			mustFreeze(t, errors.Join(err, os.WriteFile(path, content, 0o600)))
		}
	}
}

package ocm

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	workv1 "open-cluster-management.io/api/work/v1"
	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"
	"sigs.k8s.io/yaml"
)

const (
	flags   = `{apiVersion: v1, kind: ConfigMap, metadata: {name: flags, namespace: shop}}`
	oneItem = `workload: {manifests: [` + flags + `]}`
)

func work(t *testing.T, specYAML string) *workv1.ManifestWork {
	t.Helper()
	w := &workv1.ManifestWork{}
	w.Name = "shop"
	if err := yaml.UnmarshalStrict([]byte("{"+specYAML+"}"), &w.Spec); err != nil {
		t.Fatal(err)
	}
	Default(w)
	return w
}

func manifests(items ...string) string {
	return `workload: {manifests: [` + strings.Join(items, ",") + `]}`
}

func configured(options string) string {
	return oneItem + `, manifestConfigs: [{resourceIdentifier: {resource: configmaps, name: "*"}, ` + options + `}]`
}

func TestValidate(t *testing.T) {
	const scaler = `{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, metadata: {name: cart, namespace: %s}}`
	const secret = `{apiVersion: v1, kind: Secret, data: {key: hidden}, metadata: %s}`
	for _, tc := range []struct{ name, spec, want string }{
		{"one manifest is enough", oneItem, ""},
		{"none is not", "", "manifests: Required"},
		{"one name may be in two namespaces", manifests(fmt.Sprintf(scaler, "v1", "a"), fmt.Sprintf(scaler, "v1", "b")), ""},
		{"two versions are one object", manifests(fmt.Sprintf(scaler, "v1", "a"), fmt.Sprintf(scaler, "v2", "a")), "manifests[1]: Forbidden: duplicate of spec.workload.manifests[0]"},
		{"a manifest needs a name", manifests(fmt.Sprintf(secret, "{}")), "manifests[0].metadata.name: Required"},
		{"and may not generate one", manifests(fmt.Sprintf(secret, "{name: a, generateName: a-}")), "generateName: Forbidden"},
		{"nor have one that leaves its path", manifests(fmt.Sprintf(secret, "{name: ../a}")), "may not contain '/'"},
		{"it needs a kind", manifests(`{apiVersion: v1, metadata: {name: a}}`), "manifests[0].kind: Required"},
		{"it is an object", manifests(`hidden`), "must be a Kubernetes object"},
		{"and not null", manifests(`null`), "must be a Kubernetes object"},
		{"its metadata is well formed", manifests(fmt.Sprintf(secret, "{name: a, creationTimestamp: hidden}")), "/metadata/creationTimestamp"},
		{"a misspelt resolution", manifests(fmt.Sprintf(secret, "{name: a, annotations: {work.karmada.io/conflict-resolution: Overwrite}}")), `supported values: "overwrite"`},
		{"an executor needs an account", oneItem + `, executor: {subject: {type: ServiceAccount}}`, "serviceAccount: Required"},
		{"an unknown delete policy", oneItem + `, deleteOption: {propagationPolicy: Background}`, "propagationPolicy: Unsupported"},
		{"an unknown strategy", configured(`updateStrategy: {type: Merge}`), "updateStrategy.type: Unsupported"},
		{"another's field manager", configured(`updateStrategy: {serverSideApply: {fieldManager: me}}`), "must start with work-agent"},
		{"a defaulted condition counts", configured(`updateStrategy: {serverSideApply: {ignoreFields: [{}, {condition: OnSpokePresent}]}}`), "ignoreFields[1].condition: Duplicate"},
		{"one value named twice", configured(`feedbackRules: [{type: JSONPaths, jsonPaths: [{name: a, path: .a}, {name: a, path: .b}]}]`), "jsonPaths[1].name: Duplicate"},
		{"a rule needs a condition", configured(`conditionRules: [{type: CEL}]`), "conditionRules[0].condition: Invalid"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := ""
			if errs := Validate(work(t, tc.spec)); len(errs) > 0 {
				got = errs.ToAggregate().Error()
			}
			if (got == "") != (tc.want == "") || !strings.Contains(got, tc.want) || strings.Contains(got, "hidden") {
				t.Errorf("got %q, want %q and nothing of a manifest's content", got, tc.want)
			}
		})
	}
}

func TestLimitsAreExact(t *testing.T) {
	w := work(t, oneItem)
	w.Name = strings.Repeat("n", 188)
	raw := &w.Spec.Workload.Manifests[0].Raw
	*raw = append(*raw, strings.Repeat(" ", 512000-len(*raw))...)
	if errs := Validate(w); len(errs) > 0 {
		t.Errorf("refused at the limits: %v", errs)
	}
	w.Name, *raw = w.Name+"n", append(*raw, ' ')
	got := fmt.Sprint(Validate(w))
	for _, want := range []string{"have 512001 bytes", "limit is 512000", "at most 188 characters"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestAStarThatKeepsNothingIsWarnedOf(t *testing.T) {
	got := Warnings(work(t, oneItem+`, deleteOption: {propagationPolicy: SelectivelyOrphan, selectivelyOrphans: {orphaningRules: [
		{resource: configmaps, namespace: shop, name: flags}, {resource: secrets, namespace: shop, name: "*"}]}}`))
	if len(got) != 1 || !strings.Contains(got[0], "orphaningRules[1] takes * literally") {
		t.Errorf("got %q", got)
	}
}

func TestPacingWithoutAnOrderIsWarnedOf(t *testing.T) {
	set := &workv1alpha1.ManifestWorkReplicaSet{}
	if err := yaml.UnmarshalStrict([]byte(`{placementRefs: [{name: p, rolloutStrategy: {all: {minSuccessTime: 1m, maxFailures: 1}}},
		{name: q, rolloutStrategy: {all: {progressDeadline: 1m, maxFailures: 0}}}]}`), &set.Spec); err != nil {
		t.Fatal(err)
	}
	DefaultSet(set)
	if got := SetWarnings(set); len(got) != 2 || !strings.Contains(got[1], "[0].rolloutStrategy.all.maxFailures has no effect") {
		t.Errorf("got %q", got)
	}
}

func TestDefaults(t *testing.T) {
	got := work(t, configured(`updateStrategy: {serverSideApply: {ignoreFields: [{}]}}`)+`, deleteOption: {}`).Spec
	config := got.ManifestConfigs[0]
	apply := config.UpdateStrategy.ServerSideApply
	filled := fmt.Sprintln(got.DeleteOption.PropagationPolicy, config.FeedbackScrapeType, config.UpdateStrategy.Type, apply.FieldManager, apply.IgnoreFields[0].Condition)
	if want := "Foreground Poll Update work-agent OnSpokePresent\n"; filled != want {
		t.Errorf("got %q, want %q", filled, want)
	}
}

// A field that the schema lacks would fail every server-side apply, and a new release of the types may bring one.
func TestSchemaHasEveryField(t *testing.T) {
	var compare func(path string, goType reflect.Type, s spec.Schema)
	compare = func(path string, goType reflect.Type, s spec.Schema) {
		switch {
		case goType.Kind() == reflect.Pointer:
			compare(path, goType.Elem(), s)
		case goType.Kind() == reflect.Slice:
			compare(path, goType.Elem(), *s.Items.Schema)
		case goType.Kind() == reflect.Struct && len(s.Properties) > 0:
			fields := jsonFields(goType)
			if len(fields) != len(s.Properties) {
				t.Errorf("%s has %d fields, and its schema %d", path, len(fields), len(s.Properties))
			}
			for name, fieldType := range fields {
				if property, ok := s.Properties[name]; ok {
					compare(path+"."+name, fieldType, property)
				} else {
					t.Errorf("the schema lacks %s.%s", path, name)
				}
			}
		}
	}
	// Comparing both Placements with one schema also shows that ours is OCM's on the wire.
	for _, kind := range []any{
		workv1.ManifestWork{}, workv1alpha1.ManifestWorkReplicaSet{}, Placement{}, clusterv1beta1.Placement{}, clusterv1beta1.PlacementDecision{},
		clusterv1beta2.ManagedClusterSet{}, clusterv1beta2.ManagedClusterSetBinding{},
	} {
		goType := reflect.TypeOf(kind)
		for _, part := range []string{"spec", "status"} {
			if partType := jsonFields(goType)[part]; partType != nil {
				s := schemas()[goType.Name()].Properties[part]
				if compare(goType.Name()+"."+part, partType, s); len(s.Properties) == 0 {
					t.Errorf("the schema lacks %s.%s", goType.Name(), part)
				}
			}
		}
	}
}

func jsonFields(goType reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for f := range goType.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			fields[name] = f.Type
		} else {
			maps.Copy(fields, jsonFields(f.Type))
		}
	}
	return fields
}

package wide

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// An input is the objects of a bundle, or those that a chart renders.
type input []*unstructured.Unstructured

// inputName is that of the file or folder in a flag.
func inputName(flag string) string {
	path, _, _ := strings.Cut(flag, ",")
	return strings.TrimSuffix(filepath.Base(path), ".yaml")
}

// A bundleSource returns a stream of YAML documents.
type bundleSource func() (string, error)

func givenBundle(path string) bundleSource {
	return func() (string, error) {
		files, _ := filepath.Glob(filepath.Join(path, "*.y*ml"))
		if len(files) == 0 {
			files = []string{path}
		}
		var stream strings.Builder
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&stream, "%s\n---\n", text)
		}
		return stream.String(), nil
	}
}

// A chartSource puts a chart in the session's folder "chart", and returns helm's flags for its values.
type chartSource func(*session) string

func givenChart(flag string) chartSource {
	return func(s *session) string {
		dir, values, found := strings.Cut(flag, ",")
		s.must("copy the chart", os.CopyFS(filepath.Join(s.dir, "chart"), os.DirFS(dir)))
		if !found {
			return ""
		}
		return "--set " + values
	}
}

func parse(stream string) (input, error) {
	var in input
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(stream), 4096); ; {
		var o *unstructured.Unstructured
		switch err := decoder.Decode(&o); {
		case errors.Is(err, io.EOF) && len(in) == 0:
			return nil, errors.New("it has no objects")
		case errors.Is(err, io.EOF):
			return in, nil
		case err != nil:
			return nil, err
		case o == nil:
		case callsOut(o):
			return nil, fmt.Errorf("%s %s would have the members call a server that no sandbox runs: leave it out", o.GetKind(), o.GetName())
		default:
			in = append(in, o)
		}
	}
}

func callsOut(o *unstructured.Unstructured) bool {
	conversion, _, _ := unstructured.NestedString(o.Object, "spec", "conversion", "strategy")
	return conversion == "Webhook" || o.GetKind() == "APIService" || strings.HasSuffix(o.GetKind(), "WebhookConfiguration")
}

// load parses an input, describes it in the caption, and has the hub send each of its kinds everywhere.
func (s *session) load(ctx context.Context, stream string) input {
	in, err := parse(stream)
	if s.must("read the input", err); ctx.Err() != nil {
		return nil
	}
	s.table.caption += fmt.Sprintf(" %s: %d objects, %d KiB.", s.name, len(in), len(stream)>>10)
	selectors := map[string]bool{}
	for _, o := range in {
		selectors[fmt.Sprintf("{apiVersion: %q, kind: %q}", o.GetAPIVersion(), o.GetKind())] = true
	}
	s.save("policy.yaml", fmt.Sprintf(everywhere, strings.Join(slices.Sorted(maps.Keys(selectors)), ", ")))
	s.run(ctx, s.hub, command{line: "kubectl apply -f policy.yaml"})
	return in
}

const everywhere = `apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
metadata: {name: everywhere}
spec: {resourceSelectors: [%s]}
`

// labelled returns the input as a stream of JSON in which each object has the label edition, and the size of the largest.
func (in input) labelled(edition string) (stream string, largest int) {
	var all strings.Builder
	for _, o := range in {
		o, labels := o.DeepCopy(), map[string]string{"edition": edition}
		maps.Copy(labels, o.GetLabels())
		o.SetLabels(labels)
		text, _ := json.Marshal(o.Object) // It came from JSON.
		fmt.Fprintf(&all, "%s\n", text)
		largest = max(largest, len(text))
	}
	return all.String(), largest
}

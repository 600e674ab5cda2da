package federated

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/schedule"
)

// tailored returns what cluster a is sent of a Secret, without the hub's marks and its identity.
func tailored(spec api.Spec) (object.Tree, error) {
	renderer := &render.Renderer{Defaults: func(object.Tree) object.Tree { return nil }}
	secrets := object.Resource{Version: "v1", Kind: "Secret", Plural: "secrets"}
	c := &content{renderer: renderer, spec: &spec, target: object.Ref{Resource: secrets, Namespace: "shop", Name: "token"}}
	if err := c.build(); err != nil {
		return nil, err
	}
	manifest, err := renderer.Tailor(c.manifest, render.Tailoring{Cluster: &schedule.Cluster{Name: "a"}, Overrides: tailoring{content: c}})
	if err != nil {
		return nil, err
	}
	tree, err := object.Decode(manifest.JSON)
	object.Remove(tree, []string{"metadata", "annotations"}, "atoll.dev/digest")
	if notes := object.At[object.Tree](tree, "metadata", "annotations"); len(notes) > 0 {
		tree["annotations"] = notes
	}
	object.Remove(tree, nil, "apiVersion", "kind", "metadata")
	return tree, err
}

func TestOverrides(t *testing.T) {
	for name, c := range map[string]struct{ template, patches, want, failure string }{
		"replace is the default":        {template: `{spec: {k: v}}`, patches: `{path: /spec/k, value: w}`, want: `{spec: {k: w}}`},
		"a replace can add a key":       {template: `{spec: {}}`, patches: `{path: /spec/k, value: w}`, want: `{spec: {k: w}}`},
		"but not its parent":            {template: `{}`, patches: `{path: /data/k, value: hunter2}`, failure: "/data/k"},
		"nor an element":                {template: `{list: [p]}`, patches: `{path: /list/1, value: hunter2}`, failure: "/list/1"},
		"a remove needs its key":        {template: `{spec: {k: hunter2}}`, patches: `{op: remove, path: /spec/j}`, failure: "/spec/j"},
		"steps apply in order":          {template: `{}`, patches: `{op: add, path: /list, value: [p]}, {op: add, path: /list/-, value: q}`, want: `{list: [p, q]}`},
		"annotations are always there":  {template: `{}`, patches: `{op: add, path: /metadata/annotations/k, value: v}`, want: `{annotations: {k: v}}`},
		"the template's are delivered":  {template: `{metadata: {annotations: {k: v}}}`, want: `{annotations: {k: v}}`},
		"stringData is there to patch":  {template: `{stringData: {k: v}}`, patches: `{path: /stringData/k, value: w}`, want: `{data: {k: dw==}}`},
		"a template stays in its group": {template: `{apiVersion: rbac.authorization.k8s.io/v1}`, failure: "apiVersion must be v1"},
	} {
		got, err := tailored(parse[api.Spec](t, `{template: `+c.template+`, overrides: [{clusterName: a, clusterOverrides: [`+c.patches+`]},
  {clusterName: b, clusterOverrides: [{op: remove, path: /nothing}]}]}`))
		switch {
		case (err != nil) != (c.failure != ""):
			t.Errorf("%s: got %v and the error %v", name, got, err)
		case err != nil && (!strings.Contains(err.Error(), c.failure) || strings.Contains(err.Error(), "hunter2")):
			t.Errorf("%s: the error is %q", name, err)
		case err == nil:
			if diff := cmp.Diff(parse[object.Tree](t, c.want), got); diff != "" {
				t.Errorf("%s: %s", name, diff)
			}
		}
	}
}

func TestNoOverrideCrashesOrShowsAValue(t *testing.T) {
	tokens := rapid.SampledFrom([]string{"data", "stringData", "list", "metadata", "labels", "k", "0", "1", "-", "-1", ""})
	values := rapid.SampledFrom([]string{``, `null`, `"hunter2"`, `{"k":"hunter2"}`, `{"k":null}`, `[null,["hunter2"]]`, `7`, `[]`})
	patches := rapid.Custom(func(t *rapid.T) api.Patch {
		return api.Patch{
			Op:   rapid.SampledFrom([]string{api.Add, api.Remove, api.Replace}).Draw(t, "op"),
			Path: "/" + strings.Join(rapid.SliceOfN(tokens, 1, 3).Draw(t, "path"), "/"), Value: json.RawMessage(values.Draw(t, "value")),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		_, err := tailored(api.Spec{
			Template:  json.RawMessage(`{"data":{"k":"hunter2"},"stringData":null,"list":[null,{"k":"hunter2"}]}`),
			Overrides: []api.Override{{ClusterName: "a", ClusterOverrides: rapid.SliceOfN(patches, 1, 4).Draw(t, "patches")}},
		})
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Fatal(err)
		}
	})
}

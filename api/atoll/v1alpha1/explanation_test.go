package v1alpha1

import "testing"

// FuzzExplanationName checks that a name which is accepted stands for one object, however that is spelled again.
func FuzzExplanationName(f *testing.F) {
	for _, name := range []string{"Deployment.apps:shop:cart", "ClusterRole.rbac.authorization.k8s.io::system:view", "ConfigMap:shop", "Pod..::a"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if source, ok := ParseExplanationName(name); ok {
			if again, ok := ParseExplanationName(ExplanationName(source)); !ok || again != source {
				t.Fatalf("%+v came back as %+v", source, again)
			}
		}
	})
}

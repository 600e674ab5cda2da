package insight

import (
	"context"
	"slices"

	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle"

	"atoll.dev/atoll/api/atoll"
)

// plannedNamespaces is the key, among a user's extras, of the namespaces that a plan creates.
const plannedNamespaces = atoll.Group + "/planned-namespaces"

// AdmitPlannedNamespaces is an admission.DecoratorFunc. It lets a plan's dry runs write to a namespace that
// the same plan creates. No other request gains by the extra, so it does not matter who can set it.
func AdmitPlannedNamespaces(plugin admission.Interface, name string) admission.Interface {
	if name != lifecycle.PluginName {
		return plugin
	}
	return namespaceLifecycle{plugin.(admission.MutationInterface)}
}

type namespaceLifecycle struct{ admission.MutationInterface }

func (l namespaceLifecycle) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if a.IsDryRun() && slices.Contains(a.GetUserInfo().GetExtra()[plannedNamespaces], a.GetNamespace()) {
		return nil
	}
	return l.MutationInterface.Admit(ctx, a, o)
}

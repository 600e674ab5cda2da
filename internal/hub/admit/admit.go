// Package admit is the hub's own admission, which runs after Kubernetes' plugins and webhooks. It lets what
// the hub keeps on an object ride on the user's write, and refuses what would harm the hub or another tenant.
package admit

import (
	"errors"

	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/dynamic"

	"atoll.dev/atoll/internal/kubefed"
	"atoll.dev/atoll/internal/source/federated"
	"atoll.dev/atoll/internal/source/manifestwork"
	"atoll.dev/atoll/internal/source/policy"
)

var errStarting = errors.New("the hub is still starting; try again in a moment")

// Hub is what admission asks of a replica.
type Hub struct {
	Works     *manifestwork.Source
	Federated *federated.Source
	// KubeFedNamespace holds the type configs and KubeFedClusters that count.
	KubeFedNamespace string

	// These return nil at first, since the API serves before the replica has started.
	Templates    func() *policy.Source
	Client       func() *dynamic.DynamicClient
	KubeFedTypes func() *kubefed.Types
}

// steps is what they share.
type steps struct {
	Hub
	authorizer authorizer.Authorizer
}

// Chain returns all steps. Each has had its turn to edit an object before the first checks it.
func (h Hub) Chain(authz authorizer.Authorizer) admission.Interface {
	s := &steps{h, authz}
	return admission.NewChainHandler(
		markOwn{}, boundObjects{}, protectFromDeletion{}, keepAgentKey{},
		guardWorks{steps: s}, guardClusterNamespaces{steps: s}, guardWorkSets{steps: s},
		guardKubeFedPlane{steps: s}, guardFederatedKinds{steps: s}, guardFederatedObjects{steps: s},
		keepClusterSetKinds{},
		// A claim goes by the labels that the steps above have left.
		claimTemplates{steps: s}, requireGrants{steps: s}, guardDefinitions{steps: s},
	)
}

// onWrites is embedded in a step that sees creates and updates.
type onWrites struct{}

func (onWrites) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

// onChanges is embedded in a step that sees deletes too.
type onChanges struct{}

func (onChanges) Handles(operation admission.Operation) bool { return operation != admission.Connect }

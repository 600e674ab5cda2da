package controlplane

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	"k8s.io/component-helpers/auth/rbac/reconciliation"
	rbacrest "k8s.io/kubernetes/pkg/registry/rbac/rest"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
)

const (
	// rolesPatience is Kubernetes' own.
	rolesPatience = 30 * time.Second
	// roleWriters share the store's commits.
	roleWriters = 16
)

// hastenRoles replaces the start-up hook that makes Kubernetes' default roles, which first
// sleeps for a second and then writes them one by one.
func hastenRoles(config *genericapiserver.Config) error {
	config.DisabledPostStartHooks.Insert(rbacrest.PostStartHookName)
	return config.AddPostStartHook("rbac/default-roles", func(hook genericapiserver.PostStartHookContext) error {
		client, err := kubernetes.NewForConfig(hook.LoopbackClientConfig)
		if err != nil {
			return err
		}
		if wait.PollUntilContextTimeout(hook, 100*time.Millisecond, rolesPatience, true, func(context.Context) (bool, error) {
			err = reconcileRoles(client)
			return err == nil, nil
		}) != nil {
			return fmt.Errorf("make the default roles: %w", err)
		}
		return nil
	})
}

// reconcileRoles only adds what is missing, and leaves alone what is marked not to be updated.
func reconcileRoles(client kubernetes.Interface) error {
	rbac, namespaces := client.RbacV1(), client.CoreV1().Namespaces()
	var writes errgroup.Group
	writes.SetLimit(roleWriters)
	role := func(role reconciliation.RuleOwner, client reconciliation.RuleOwnerModifier) {
		writes.Go(func() error {
			_, err := (&reconciliation.ReconcileRoleOptions{Role: role, Client: client, Confirm: true}).Run()
			return err
		})
	}
	binding := func(binding reconciliation.RoleBinding, client reconciliation.RoleBindingModifier) {
		writes.Go(func() error {
			_, err := (&reconciliation.ReconcileRoleBindingOptions{RoleBinding: binding, Client: client, Confirm: true}).Run()
			return err
		})
	}

	for _, r := range append(bootstrappolicy.ClusterRoles(), bootstrappolicy.ControllerRoles()...) {
		role(reconciliation.ClusterRoleRuleOwner{ClusterRole: &r}, reconciliation.ClusterRoleModifier{Client: rbac.ClusterRoles()})
	}
	for _, b := range append(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings()...) {
		binding(reconciliation.ClusterRoleBindingAdapter{ClusterRoleBinding: &b}, reconciliation.ClusterRoleBindingClientAdapter{Client: rbac.ClusterRoleBindings()})
	}
	for _, roles := range bootstrappolicy.NamespaceRoles() {
		for _, r := range roles {
			role(reconciliation.RoleRuleOwner{Role: &r}, reconciliation.RoleModifier{Client: rbac, NamespaceClient: namespaces})
		}
	}
	for _, bindings := range bootstrappolicy.NamespaceRoleBindings() {
		for _, b := range bindings {
			binding(reconciliation.RoleBindingAdapter{RoleBinding: &b}, reconciliation.RoleBindingClientAdapter{Client: rbac, NamespaceClient: namespaces})
		}
	}
	return writes.Wait()
}

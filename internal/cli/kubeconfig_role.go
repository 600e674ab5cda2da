package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/atoll"
)

var readyRoles = []string{"viewer", "tenant", "admin"}

// bindRole acts with the caller's own rights, so the hub refuses a role that holds more than those.
// A role in one namespace comes with atoll-reach, without which its user would see no member.
func bindRole(cmd *cobra.Command, hub *rest.Config, user, role, namespace string) error {
	client, err := rbacclient.NewForConfig(hub)
	if err != nil {
		return err
	}
	role = "atoll-" + role
	if namespace != "" {
		if err := applyBinding(cmd, client, user, role, namespace); err != nil {
			return err
		}
		role = "atoll-reach"
	}
	return applyBinding(cmd, client, user, role, "")
}

// applyBinding is cluster-wide if there is no namespace.
func applyBinding(cmd *cobra.Command, client *rbacclient.RbacV1Client, user, role, namespace string) (err error) {
	// A binding's name cannot hold a slash or a percent sign, and no two users may come to share one.
	name := role + ":" + strings.NewReplacer("/", ",2F", "%", ",25", ",", ",2C").Replace(user)
	subject := rbacapply.Subject().WithAPIGroup(rbacv1.GroupName).WithKind(rbacv1.UserKind).WithName(user)
	ref := rbacapply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName(role)
	// Members have no such role, so no policy is to take the binding there.
	hubOnly := map[string]string{atoll.OnHubLabel: atoll.OnHubOnly}
	options := metav1.ApplyOptions{FieldManager: "atoll-cli", Force: true}

	what := "ClusterRoleBinding " + name
	if namespace == "" {
		_, err = client.ClusterRoleBindings().Apply(cmd.Context(), rbacapply.ClusterRoleBinding(name).WithLabels(hubOnly).WithRoleRef(ref).WithSubjects(subject), options)
	} else {
		what = "RoleBinding " + namespace + "/" + name
		_, err = client.RoleBindings(namespace).Apply(cmd.Context(), rbacapply.RoleBinding(name, namespace).WithLabels(hubOnly).WithRoleRef(ref).WithSubjects(subject), options)
	}
	if err != nil {
		return fmt.Errorf("cannot bind %s to %s: %w", user, role, err)
	}
	say(cmd.ErrOrStderr(), "%s gives %s the role %s until you delete it.", what, user, role)
	return nil
}

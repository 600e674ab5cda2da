package cli

import (
	"errors"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/resource"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

func newPlan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan (-f FILE|DIR|- | -k DIR)",
		Short: "Show what applying or deleting some objects would do to the members",
		Long: `Show what kubectl apply, or with --delete kubectl delete, would create, change, move and remove on which members.
The input may mix templates, policies, overrides, works, federated objects and Clusters. Nothing is written.

The exit code is 0 if nothing would change, 1 if something would, and 2 if the plan failed.`,
		Example: `  atoll plan -f cart.yaml
  atoll plan -R -f manifests/
  atoll plan -k overlays/production -o json
  helm template shop ./chart | atoll plan -n shop -f -
  atoll plan --delete -f cart.yaml`,
		Args: noArguments,
	}
	var files resource.FilenameOptions
	var spec v1alpha1.PlanSpec
	hub, format, flags := addHubFlags(cmd), addOutputFlag(cmd), cmd.Flags()
	flags.StringSliceVarP(&files.Filenames, "filename", "f", nil, "a file, a folder or a URL with manifests, or - for standard input")
	flags.StringVarP(&files.Kustomize, "kustomize", "k", "", "a folder with a kustomization")
	flags.BoolVarP(&files.Recursive, "recursive", "R", false, "also read the folders within those of -f")
	flags.BoolVar(&spec.Delete, "delete", false, "plan to delete the objects")
	flags.BoolVar(&spec.ServerSide, "server-side", false, "plan for kubectl apply --server-side")
	flags.BoolVar(&spec.ForceConflicts, "force-conflicts", false, "with --server-side, take over the fields that others manage")
	flags.StringVar(&spec.FieldManager, "field-manager", "", "the name under which the objects would be applied (default kubectl's)")
	all := flags.Bool("all", false, "name every cluster, however long that is")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
	_ = cmd.MarkFlagDirname("kustomize")
	cmd.MarkFlagsMutuallyExclusive("delete", "server-side")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if spec.ForceConflicts && !spec.ServerSide {
			return errors.New("--force-conflicts works only with --server-side")
		}
		if spec.Objects, err = readManifests(cmd, &files); err != nil {
			return err
		}
		status, err := requestPlan(cmd, hub, spec)
		if err != nil {
			return err
		}
		if err := printReport(cmd.OutOrStdout(), planReport{status, *all}, *format); err != nil || !status.Differs() {
			return err
		}
		return planDiffers{}
	}
	return cmd
}

// planDiffers is no failure, but has an exit code.
type planDiffers struct{}

func (planDiffers) Error() string { return "" }
func (planDiffers) ExitCode() int { return 1 }

func requestPlan(cmd *cobra.Command, flags *hubFlags, spec v1alpha1.PlanSpec) (*v1alpha1.PlanStatus, error) {
	hub, err := flags.connect(cmd.Context())
	if err != nil {
		return nil, err
	}
	spec.Namespace, spec.EnforceNamespace = hub.namespace, hub.narrowed
	defer waitingFor(cmd, "the hub to work out the plan")()
	status, err := hub.Plan(cmd.Context(), spec)
	if apierrors.IsRequestEntityTooLargeError(err) {
		return nil, errPlanTooLarge
	}
	return status, err
}

package ocm

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	workv1 "open-cluster-management.io/api/work/v1"
)

// Warnings name the fields of a valid work that do less than they seem to.
func Warnings(work *workv1.ManifestWork) []string {
	return specWarnings(field.NewPath("spec"), &work.Spec)
}

type warningList []string

func (w *warningList) addIf(idle bool, path *field.Path, selector string, needed any) {
	if idle {
		*w = append(*w, fmt.Sprintf("%s has no effect unless %s is %s", path, selector, needed))
	}
}

func specWarnings(spec *field.Path, work *workv1.ManifestWorkSpec) (warnings warningList) {
	if o := work.DeleteOption; o != nil {
		warnings.addIf(o.SelectivelyOrphan != nil && o.PropagationPolicy != workv1.DeletePropagationPolicyTypeSelectivelyOrphan,
			spec.Child("deleteOption", "selectivelyOrphans"), "propagationPolicy", workv1.DeletePropagationPolicyTypeSelectivelyOrphan)
		for i, rule := range ptr.Deref(o.SelectivelyOrphan, workv1.SelectivelyOrphan{}).OrphaningRules {
			if strings.Contains(rule.Namespace+rule.Name, "*") {
				warnings = append(warnings, fmt.Sprintf("%s takes * literally, so other objects are deleted with the work; name each one to keep",
					spec.Child("deleteOption", "selectivelyOrphans", "orphaningRules").Index(i)))
			}
		}
	}
	for i, config := range work.ManifestConfigs {
		path := spec.Child("manifestConfigs").Index(i)
		if s := config.UpdateStrategy; s != nil {
			warnings.addIf(s.ServerSideApply != nil && s.Type != workv1.UpdateStrategyTypeServerSideApply,
				path.Child("updateStrategy", "serverSideApply"), "type", workv1.UpdateStrategyTypeServerSideApply)
		}
		for j, rule := range config.FeedbackRules {
			warnings.addIf(len(rule.JsonPaths) > 0 && rule.Type != workv1.JSONPathsType,
				path.Child("feedbackRules").Index(j).Child("jsonPaths"), "type", workv1.JSONPathsType)
		}
		for j, rule := range config.ConditionRules {
			warnings.addIf(len(rule.CelExpressions) > 0 && rule.Type != workv1.CelConditionExpressionsType,
				path.Child("conditionRules").Index(j).Child("celExpressions"), "type", workv1.CelConditionExpressionsType)
		}
	}
	return warnings
}

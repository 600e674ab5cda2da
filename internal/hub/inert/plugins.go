package inert

import (
	"k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle"
	mutatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	validatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	mutatingwebhook "k8s.io/apiserver/pkg/admission/plugin/webhook/mutating"
	validatingwebhook "k8s.io/apiserver/pkg/admission/plugin/webhook/validating"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/approval"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/ctbattest"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/signing"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/subjectrestriction"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
)

// AdmissionPlugins is an allowlist. Most of Kubernetes' other plugins write facts about the cluster
// into an object, or check it against them, and a template is meant for other clusters.
var AdmissionPlugins = []string{
	lifecycle.PluginName,
	// These check the rights of the caller.
	approval.PluginName, signing.PluginName, ctbattest.PluginName, subjectrestriction.PluginName,
	// These see only objects that are marked to act on the hub.
	limitranger.PluginName, resourcequota.PluginName,
	mutatingpolicy.PluginName, mutatingwebhook.PluginName,
	validatingpolicy.PluginName, validatingwebhook.PluginName,
}

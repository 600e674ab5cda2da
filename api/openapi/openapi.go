// Package openapi describes the kinds that the hub serves beside Kubernetes' own.
// Server-side apply and kubectl explain work from these definitions.
package openapi

//go:generate go tool deepcopy-gen --output-file zz_generated.deepcopy.go ../ocm ../atoll/v1alpha1 ../karmada/... ../kubefed/core ../kubefed/scheduling
//go:generate go tool openapi-gen --output-dir internal/generated --output-pkg atoll.dev/atoll/api/openapi/internal/generated --output-file zz_generated.openapi.go --output-model-name-file zz_generated.model_name.go ../atoll/v1alpha1 ../karmada/... ../kubefed/core ../kubefed/scheduling

import (
	"maps"
	"strings"

	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/api/openapi/internal/generated"
)

// GetOpenAPIDefinitions returns the definitions by model name. They refer to Kubernetes'
// definitions without repeating them, so a server must merge the two sets.
func GetOpenAPIDefinitions(ref common.ReferenceCallback) map[string]common.OpenAPIDefinition {
	defs := generated.GetOpenAPIDefinitions(func(name string) spec.Ref { return ref(modelName(name)) })
	for _, def := range defs {
		for i, name := range def.Dependencies {
			def.Dependencies[i] = modelName(name)
		}
	}
	maps.Copy(defs, ocm.GetOpenAPIDefinitions(ref))
	return defs
}

// modelName turns k8s.io/api/core/v1.Taint into io.k8s.api.core.v1.Taint. The generator knows the
// model names only of the packages that it describes, and refers to other types by import path.
func modelName(name string) string {
	if strings.Contains(name, "/") {
		return util.ToRESTFriendlyName(name)
	}
	return name
}

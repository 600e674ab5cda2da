// +k8s:deepcopy-gen=package
// +k8s:openapi-gen=true
// +k8s:openapi-model-package=dev.atoll.v1alpha1

// Package v1alpha1 holds Atoll's own kinds, of the group atoll.dev.
package v1alpha1

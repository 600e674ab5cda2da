package cluster

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ClusterProxyOptions is the kind of the subresource clusters/proxy, which leads to a member's API.
type ClusterProxyOptions struct {
	metav1.TypeMeta `json:",inline"`
}

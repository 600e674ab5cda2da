package model

import (
	"net/http"
	"path"

	"atoll.dev/atoll/campaign/internal/history"
)

// A Request is a write to the hub that is safe to repeat.
type Request struct {
	Method, Path, ContentType string
	Body                      Tree
}

// A Tree is a JSON object.
type Tree = map[string]any

// A sourceKind is one that users write on the hub.
type sourceKind struct{ apiVersion, kind, resource string }

var (
	namespaceKind   = sourceKind{"v1", "Namespace", history.Namespace}
	policyKind      = sourceKind{"policy.karmada.io/v1alpha1", "PropagationPolicy", "propagationpolicies"}
	overrideKind    = sourceKind{"policy.karmada.io/v1alpha1", "OverridePolicy", "overridepolicies"}
	workKind        = sourceKind{"work.open-cluster-management.io/v1", "ManifestWork", "manifestworks"}
	federatedSpaces = sourceKind{"types.kubefed.io/v1beta1", "FederatedNamespace", "federatednamespaces"}
	templateKinds   = map[string]sourceKind{
		history.Deployment: {"apps/v1", "Deployment", history.Deployment},
		history.ConfigMap:  {"v1", "ConfigMap", history.ConfigMap},
	}
)

func (k sourceKind) federated() sourceKind {
	return sourceKind{federatedSpaces.apiVersion, "Federated" + k.kind, "federated" + k.resource}
}

func (k sourceKind) path(namespace, name string) string {
	root := "/apis"
	if k.apiVersion == "v1" {
		root = "/api"
	}
	if namespace != "" {
		namespace = "namespaces/" + namespace
	}
	return path.Join(root, k.apiVersion, namespace, k.resource, name)
}

// object gives a body its type and name.
func (k sourceKind) object(namespace, name string, body Tree) Tree {
	metadata := Tree{"name": name}
	if namespace != "" {
		metadata["namespace"] = namespace
	}
	body["apiVersion"], body["kind"], body["metadata"] = k.apiVersion, k.kind, metadata
	return body
}

func (k sourceKind) apply(namespace, name string, body Tree) Request {
	return Request{http.MethodPatch, k.path(namespace, name), "application/apply-patch+yaml", k.object(namespace, name, body)}
}

func (r Request) deletion() Request {
	return Request{http.MethodDelete, r.Path, "application/json", Tree{}}
}

func mergePatch(path string, patch Tree) Request {
	return Request{http.MethodPatch, path, "application/merge-patch+json", patch}
}

// Collections returns the paths of all that users delete on the hub.
func Collections() (paths []string) {
	for _, k := range []sourceKind{policyKind, overrideKind, workKind} {
		paths = append(paths, k.path("", ""))
	}
	for _, k := range templateKinds {
		paths = append(paths, k.path("", ""), k.federated().path("", ""))
	}
	return paths
}

// Manifest returns a Deployment or a ConfigMap.
func Manifest(key history.Key, content, needs string, replicas int32) Tree {
	return templateKinds[key.Resource].object(key.Namespace, key.Name, body(key, content, needs, replicas))
}

func body(key history.Key, content, needs string, replicas int32) Tree {
	if key.Resource == history.ConfigMap {
		return Tree{"data": Tree{"value": content}}
	}
	labels, container := Tree{"app": key.Name}, Tree{"name": "app", "image": content}
	if needs != "" {
		container["envFrom"] = []Tree{{"configMapRef": Tree{"name": needs}}}
	}
	return Tree{"spec": Tree{
		"replicas": replicas, "selector": Tree{"matchLabels": labels},
		"template": Tree{"metadata": Tree{"labels": labels}, "spec": Tree{"containers": []Tree{container}}},
	}}
}

// ContentPath returns the JSON pointer to the content of a Deployment or a ConfigMap.
func ContentPath(resource string) string {
	if resource == history.ConfigMap {
		return "/data/value"
	}
	return "/spec/template/spec/containers/0/image"
}

func namespaceRequests() (requests []Request) {
	for _, name := range namespaces {
		requests = append(requests, namespaceKind.apply("", name, Tree{}))
	}
	everywhere := Tree{"spec": Tree{"placement": Tree{"clusterSelector": Tree{}}}}
	return append(requests, federatedSpaces.apply(namespaces[federated], namespaces[federated], everywhere))
}

func labelRequest(member, tier string) Request {
	return mergePatch("/apis/cluster.karmada.io/v1alpha1/clusters/"+member, Tree{"metadata": Tree{"labels": Tree{"tier": tier}}})
}

func configRequest(name, content string) Request {
	return templateKinds[history.ConfigMap].apply(namespaces[policy], name, body(history.Key{Resource: history.ConfigMap}, content, "", 0))
}

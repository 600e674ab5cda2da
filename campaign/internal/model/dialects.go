package model

import (
	"atoll.dev/atoll/campaign/internal/history"
)

// sourceRequest writes the object that holds the app's content.
func (a *app) sourceRequest() Request {
	kind, content := templateKinds[a.resource], body(a.key(a.resource, a.name), a.content, a.needs, a.replicas)
	switch a.dialect {
	case federated:
		return kind.federated().apply(a.namespace(), a.name, Tree{"spec": a.federatedSpec(content)})
	case work:
		return a.workRequest()
	default:
		return kind.apply(a.namespace(), a.name, content)
	}
}

func (a *app) placementRequests() []Request {
	if a.dialect == policy {
		return []Request{a.policyRequest()}
	}
	return []Request{a.sourceRequest()}
}

func (a *app) deleteRequests(orphan bool) []Request {
	source := a.sourceRequest()
	deletion := source.deletion()
	switch {
	case a.dialect == policy:
		if orphan {
			deletion.Body["propagationPolicy"] = "Orphan"
		}
		return []Request{deletion, a.policyRequest().deletion(), a.overrideRequest().deletion()}
	case !orphan:
		return []Request{deletion}
	case a.dialect == federated:
		return []Request{mergePatch(source.Path, Tree{"metadata": Tree{"annotations": Tree{"kubefed.io/orphan": "true"}}}), deletion}
	default:
		return []Request{mergePatch(source.Path, Tree{"spec": Tree{"deleteOption": Tree{"propagationPolicy": "Orphan"}}}), deletion}
	}
}

// selector is nil for an app that names its members.
func (a *app) selector() Tree {
	switch {
	case a.unfit:
		return Tree{"matchLabels": Tree{"tier": "none"}}
	case a.tier != "":
		return Tree{"matchLabels": Tree{"tier": a.tier}}
	}
	return nil
}

func (a *app) resourceSelectors() []Tree {
	kind := templateKinds[a.resource]
	return []Tree{{"apiVersion": kind.apiVersion, "kind": kind.kind, "name": a.name}}
}

func (a *app) policyRequest() Request {
	placement := Tree{"clusterAffinity": Tree{"clusterNames": a.named}}
	if selector := a.selector(); selector != nil {
		placement["clusterAffinity"] = Tree{"labelSelector": selector}
	}
	if a.tolerant {
		placement["clusterTolerations"] = []Tree{{"key": "cluster.karmada.io/not-ready", "operator": "Exists", "effect": "NoSchedule"}}
	}
	if a.divided {
		var weights []Tree
		for _, member := range a.named {
			weights = append(weights, Tree{"targetCluster": Tree{"clusterNames": []string{member}}, "weight": a.weight(member)})
		}
		placement["replicaScheduling"] = Tree{"replicaSchedulingType": "Divided", "weightPreference": Tree{"staticWeightList": weights}}
	}
	spec := Tree{"resourceSelectors": a.resourceSelectors(), "propagateDeps": a.needs != "", "placement": placement}
	return policyKind.apply(a.namespace(), a.policyName(), Tree{"spec": spec})
}

func (a *app) overrideRequest() Request {
	request := overrideKind.apply(a.namespace(), a.name, Tree{"spec": Tree{
		"resourceSelectors": a.resourceSelectors(),
		"overrideRules": []Tree{{
			"targetCluster": Tree{"clusterNames": []string{a.tinted}},
			"overriders":    Tree{"plaintext": []Tree{{"path": ContentPath(a.resource), "operator": "replace", "value": tint}}},
		}},
	}})
	if a.tinted == "" {
		return request.deletion()
	}
	return request
}

func (a *app) federatedSpec(template Tree) Tree {
	clusters := []Tree{}
	for _, member := range a.named {
		clusters = append(clusters, Tree{"name": member})
	}
	spec := Tree{"template": template, "placement": Tree{"clusters": clusters}}
	if selector := a.selector(); selector != nil {
		spec["placement"] = Tree{"clusterSelector": selector}
	}
	if a.tinted != "" {
		spec["overrides"] = []Tree{{"clusterName": a.tinted, "clusterOverrides": []Tree{{"path": ContentPath(a.resource), "value": tint}}}}
	}
	return spec
}

func (a *app) workRequest() Request {
	manifests := []Tree{Manifest(a.key(a.resource, a.name), a.content, "", a.replicas)}
	if a.extra {
		manifests = append(manifests, Manifest(a.key(history.ConfigMap, a.extraName()), a.content, "", 0))
	}
	if a.housed {
		manifests = append(manifests, namespaceKind.object("", a.name, Tree{}))
	}
	spec := Tree{"workload": Tree{"manifests": manifests}}
	if a.serverSide {
		spec["manifestConfigs"] = []Tree{{
			"resourceIdentifier": Tree{"group": map[bool]string{true: "apps"}[a.runs()], "resource": a.resource, "namespace": a.namespace(), "name": a.name},
			"updateStrategy":     Tree{"type": "ServerSideApply", "serverSideApply": Tree{"force": true}},
		}}
	}
	request := workKind.apply(a.named[0], a.name, Tree{"spec": spec})
	// Force is to repair drift, and not to take strangers over.
	request.Body["metadata"].(Tree)["annotations"] = Tree{"work.karmada.io/conflict-resolution": "abort"}
	return request
}

package computed

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/api/karmada/policy"
)

func (e *entry) bindingSpec() api.Spec {
	source, rules := &e.Record.Source, &e.Record.Rules
	spec := api.Spec{
		Resource: api.ObjectReference{
			APIVersion: source.APIVersion(), Kind: source.Kind, Namespace: source.Namespace, Name: source.Name, UID: source.UID,
		},
		Replicas: e.Record.Replicas, ReplicaRequirements: e.Intent.Workload.Requirements, Components: e.Intent.Workload.Components,
		Placement: &rules.Placement, SchedulerName: policy.DefaultScheduler, Failover: rules.Failover, PropagateDeps: rules.PropagateDeps,
		ConflictResolution: policy.ConflictAbort, PreserveResourcesOnDeletion: trueOrNil(rules.Preserve),
		RequiredBy: e.requiredBy(), GracefulEvictionTasks: e.evictionTasks(),
	}
	for _, target := range e.Record.Targets {
		spec.Clusters = append(spec.Clusters, api.TargetCluster{Name: target.Name, Replicas: target.Replicas})
	}
	if rules.Adopt {
		spec.ConflictResolution = policy.ConflictOverwrite
	}
	if rules.Priority != 0 {
		spec.SchedulePriority = &api.SchedulePriority{Priority: rules.Priority}
	}
	if rules.Near != "" || rules.Apart != "" {
		spec.WorkloadAffinityGroups = &api.WorkloadAffinityGroups{AffinityGroup: rules.Near, AntiAffinityGroup: rules.Apart}
	}
	if !e.Record.Rebalance.IsZero() {
		spec.RescheduleTriggeredAt = new(metav1.NewTime(e.Record.Rebalance))
	}
	if rules.SuspendAll {
		spec.Suspension = &api.Suspension{Suspension: policy.Suspension{Dispatching: new(true)}}
	} else if len(rules.Suspend) > 0 {
		spec.Suspension = &api.Suspension{Suspension: policy.Suspension{DispatchingOnClusters: &policy.SuspendClusters{ClusterNames: rules.Suspend}}}
	}
	return spec
}

func (e *entry) requiredBy() (users []api.Snapshot) {
	for _, use := range e.Uses {
		if !use.Propagate {
			continue
		}
		user := api.Snapshot{Namespace: use.Source.Namespace, Name: use.Binding}
		for _, cluster := range use.Clusters {
			user.Clusters = append(user.Clusters, api.TargetCluster{Name: cluster})
		}
		users = append(users, user)
	}
	return users
}

func (e *entry) evictionTasks() (tasks []api.GracefulEvictionTask) {
	for _, c := range e.Record.Ledger.All() {
		if c.Evicted == nil {
			continue
		}
		mode, grace := e.Record.Rules.Purge(c.Evicted)
		task := api.GracefulEvictionTask{
			FromCluster: c.Cluster, Replicas: new(c.Replicas), PurgeMode: mode, Reason: "TaintUntolerated", Producer: "TaintManager",
			CreationTimestamp: new(metav1.NewTime(c.Evicted.Since)), SuppressDeletion: trueOrNil(mode == policy.PurgeNever),
		}
		if c.Evicted.Application {
			task.Reason, task.Producer = "ApplicationFailure", "ApplicationFailover"
		}
		if mode == policy.PurgeGracefully {
			task.GracePeriodSeconds = new(int32(grace / time.Second))
		}
		tasks = append(tasks, task)
	}
	return tasks
}

func trueOrNil(b bool) *bool {
	if !b {
		return nil
	}
	return &b
}

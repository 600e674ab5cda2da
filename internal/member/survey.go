package member

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/capacity"
)

// unfinished selects the Pods that take room. To a watch, one that finishes is deleted.
const unfinished = "status.phase!=" + string(corev1.PodSucceeded) + ",status.phase!=" + string(corev1.PodFailed)

// survey keeps a member's capacity current through one Conn.
type survey struct {
	capacity *capacity.Cluster
	// changed is raised by the feeds.
	changed     *throttle
	nodes, pods sight
	// latest is nil until both feeds have listed or failed to.
	latest atomic.Pointer[tally]

	cancel context.CancelFunc
	tasks  sync.WaitGroup
}

// startSurvey raises wake whenever there is a new tally.
func startSurvey(ctx context.Context, conn *Conn, c *capacity.Cluster, wake signal) *survey {
	s := &survey{capacity: c}
	// A member that fails is reported in its Cluster, and what it says is not for the log.
	ctx, s.cancel = context.WithCancel(klog.NewContext(ctx, logr.Discard()))
	s.publish(ctx, wake)
	core, err := corev1client.NewForConfig(conn.limited(maxPageBytes))
	if err != nil {
		return s // The probe that has just passed made the same client.
	}
	s.tasks.Go(func() { s.nodeFeed(core.Nodes()).run(ctx) })
	s.tasks.Go(func() { s.podFeed(core.Pods(metav1.NamespaceAll)).run(ctx) })
	return s
}

// stop leaves the capacity unknown. A nil survey is stopped already.
func (s *survey) stop() {
	if s != nil {
		s.cancel()
		s.tasks.Wait()
		s.capacity.Reset()
	}
}

func (s *survey) nodeFeed(client corev1client.NodeInterface) *feed[corev1.Node, capacity.Node] {
	return &feed[corev1.Node, capacity.Node]{
		page: func(ctx context.Context, options metav1.ListOptions) ([]corev1.Node, metav1.ListMeta, error) {
			list, err := client.List(ctx, options)
			return list.Items, list.ListMeta, err
		},
		watch: client.Watch, reduce: capacity.NewNode,
		replace: s.capacity.ReplaceNodes, set: s.capacity.SetNode, remove: s.capacity.DeleteNode,
		tell: s.listener(&s.nodes, s.capacity.LoseNodes),
	}
}

func (s *survey) podFeed(client corev1client.PodInterface) *feed[corev1.Pod, capacity.Pod] {
	return &feed[corev1.Pod, capacity.Pod]{
		selector: unfinished,
		page: func(ctx context.Context, options metav1.ListOptions) ([]corev1.Pod, metav1.ListMeta, error) {
			list, err := client.List(ctx, options)
			return list.Items, list.ListMeta, err
		},
		watch: client.Watch, reduce: capacity.NewPod,
		replace: s.capacity.ReplacePods, set: s.capacity.SetPod, remove: s.capacity.DeletePod,
		tell: s.listener(&s.pods, s.capacity.LosePods),
	}
}

func (s *survey) listener(sight *sight, lose func()) func(error) {
	return func(err error) {
		if err != nil {
			lose()
		}
		sight.note(err)
		s.changed.raise()
	}
}

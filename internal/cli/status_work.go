package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/object"
)

// A workReport shows a ManifestWork, manifest by manifest.
type workReport struct {
	object.Key
	Manifests []manifestReport `json:"manifests,omitempty"`
	Notes     []string         `json:"notes,omitempty"`
}

type manifestReport struct {
	object.Key
	// Conditions has the status of each type.
	Conditions map[string]metav1.ConditionStatus `json:"conditions"`
	Feedback   map[string]string                 `json:"feedback,omitempty"`
	Message    string                            `json:"message,omitempty"`
}

const feedbackSynced = "StatusFeedbackSynced"

var works = schema.GroupVersion(workv1.GroupVersion).WithResource("manifestworks")

func readWork(ctx context.Context, hub *connection, key object.Key) (*workReport, error) {
	report := &workReport{Key: key}
	var work workv1.ManifestWork
	err := hub.Read(ctx, &work, works, key.Namespace, key.Name)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the hub has no %s; check the name, and give its cluster with -n", report.Key)
	} else if err != nil {
		return nil, err
	}
	for _, m := range work.Status.ResourceStatus.Manifests {
		report.Manifests = append(report.Manifests, reportManifest(&m))
	}
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1.WorkApplied)
	switch deleting := meta.FindStatusCondition(work.Status.Conditions, workv1.WorkDeleting); {
	case deleting != nil:
		report.Notes = []string{"It is being deleted. " + deleting.Message}
	case work.DeletionTimestamp != nil:
		report.Notes = []string{"It is being deleted."}
	case applied == nil || applied.ObservedGeneration != work.Generation:
		report.Notes = []string{"The cluster has yet to report on the latest edit."}
	default:
		report.Notes = []string{applied.Message}
	}
	return report, nil
}

func reportManifest(m *workv1.ManifestCondition) manifestReport {
	id := &m.ResourceMeta
	r := manifestReport{
		Key:        object.Key{Group: id.Group, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name},
		Conditions: map[string]metav1.ConditionStatus{}, Feedback: map[string]string{},
	}
	for _, c := range m.Conditions {
		r.Conditions[c.Type] = c.Status
		faulty := c.Reason == workv1.ConditionRuleExpressionError || c.Reason == workv1.ConditionRuleInvalid
		if faulty || c.Status != metav1.ConditionTrue && (c.Type == workv1.ManifestApplied || c.Type == feedbackSynced) {
			r.Message = cmp.Or(r.Message, c.Message)
		}
	}
	for _, v := range m.StatusFeedbacks.Values {
		switch value := v.Value; {
		case value.Integer != nil:
			r.Feedback[v.Name] = strconv.FormatInt(*value.Integer, 10)
		case value.Boolean != nil:
			r.Feedback[v.Name] = strconv.FormatBool(*value.Boolean)
		default:
			r.Feedback[v.Name] = *cmp.Or(value.String, value.JsonRaw, new(""))
		}
	}
	return r
}

var manifestHeadings = []string{"OBJECT", "APPLIED", "AVAILABLE", "DETAILS", "MESSAGE"}

func (m *manifestReport) cells() []string {
	var conditions, values []string
	for name, status := range m.Conditions {
		if name != workv1.ManifestApplied && name != workv1.ManifestAvailable && name != feedbackSynced {
			conditions = append(conditions, name+"="+string(status))
		}
	}
	for name, value := range m.Feedback {
		values = append(values, fmt.Sprintf("%s=%.40s", name, value))
	}
	slices.Sort(conditions)
	slices.Sort(values)
	return []string{
		m.String(), string(m.Conditions[workv1.ManifestApplied]), string(m.Conditions[workv1.ManifestAvailable]),
		cmp.Or(strings.Join(append(conditions, values...), ", "), "-"), m.Message,
	}
}

func (r *workReport) write(p *page) {
	p.line(r.String())
	var rows [][]string
	for _, m := range r.Manifests {
		rows = append(rows, m.cells())
	}
	p.table(rows, manifestHeadings...)
	p.paragraph(r.Notes...)
}

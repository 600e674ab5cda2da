package cli

import (
	"cmp"
	"strings"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// rolloutReport is one rollout, with the clusters that stand alike on one line.
type rolloutReport v1alpha1.Rollout

func (r *rolloutReport) write(p *page) {
	status := &r.Status
	p.line("Object:", object.Key(r.Source).String())
	if status.Policy != "" {
		p.line("Policy:", status.Policy)
	}
	p.line("Phase:", string(status.Phase))
	if p.line("Revision:", status.Revision); status.GoodRevision != status.Revision {
		p.line("Last good:", status.GoodRevision)
	}
	if len(status.Stages) > 0 {
		p.line()
		p.line("STAGE", "PHASE", "CLUSTERS", "STATE", "REVISION", "DETAIL")
	}
	for i := range status.Stages {
		writeRolloutStage(p, &status.Stages[i])
	}
	if status.Message != "" {
		p.paragraph(strings.ToUpper(status.Message[:1]) + status.Message[1:] + ".")
	}
}

func writeRolloutStage(p *page, stage *v1alpha1.RolloutStageStatus) {
	var states alike[v1alpha1.RolloutClusterStatus]
	for _, state := range stage.Clusters {
		cluster := state.Name
		state.Name = ""
		states.add(cluster, state)
	}
	name, phase := stage.Name, string(stage.Phase)
	if len(states.rows) == 0 {
		p.line(name, "-", "none", "", "", "")
	}
	for _, state := range states.rows {
		p.line(name, phase, phrase.List(states.clusters[state]), string(state.Phase), cmp.Or(state.Revision, "-"), state.Message)
		name, phase = "", ""
	}
}

type rolloutList struct {
	Items []v1alpha1.Rollout `json:"items"`
}

func (l *rolloutList) write(p *page) {
	if len(l.Items) == 0 {
		p.line("Nothing is rolled out in stages; a RolloutPolicy selects what should be.")
		return
	}
	p.line("OBJECT", "PHASE", "STAGE", "UPDATED", "REVISION")
	for i := range l.Items {
		status := &l.Items[i].Status
		p.line(object.Key(l.Items[i].Source).String(), string(status.Phase), cmp.Or(status.Stage, "-"), status.Progress(), status.Revision)
	}
}

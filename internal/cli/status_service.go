package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/services"
)

// A serviceReport shows one service across the cluster set.
type serviceReport struct {
	object.Key
	services.Report
	// Placement is that of the hub's own ServiceExport of this name, if it has one.
	Placement *objectReport `json:"placement,omitempty"`
}

var exports = mcs.SchemeGroupVersion.WithResource(mcs.ServiceExportPluralName)

func readService(ctx context.Context, hub *connection, ref object.Ref) (*serviceReport, error) {
	report := &serviceReport{Key: ref.Key()}
	if err := hub.Read(ctx, &report.Report, exports, ref.Namespace, ref.Name, services.Subresource); err != nil {
		return nil, err
	}
	// Most exports are made on members, so the hub need not have one.
	report.Placement, _ = readObject(ctx, hub, ref)
	if report.Placement == nil && len(report.Exporters)+len(report.Unseen) == 0 {
		return nil, fmt.Errorf("no member of the cluster set has a %s; check the name, and the namespace given by -n", report.Key)
	}
	return report, nil
}

func (r *serviceReport) write(p *page) {
	if r.Type == "" {
		p.line(r.String() + " is not imported: no valid export is in sight")
	} else {
		var ports []string
		for _, port := range r.Ports {
			ports = append(ports, strings.TrimSpace(fmt.Sprintf("%s %d/%s", port.Name, port.Number, port.Protocol)))
		}
		p.linef("%s is imported as %s, with ports %s", r, r.Type, cmp.Or(strings.Join(ports, ", "), "none"))
	}
	var exporters, importers [][]string
	for _, e := range r.Exporters {
		exporters = append(exporters, []string{e.Cluster, yesOrNo(e.Ready), fmt.Sprintf("%d/%d", e.ReadyEndpoints, e.Endpoints), e.Message})
	}
	for _, i := range r.Importers {
		ready := "-"
		if i.Ready {
			ready = fmt.Sprintf("%d/%d", i.ReadyEndpoints, i.Endpoints)
		}
		importers = append(importers, []string{i.Cluster, yesOrNo(i.Ready), ready, cmp.Or(strings.Join(i.IPs, ","), "-"), i.Message})
	}
	p.table(exporters, "EXPORTER", "EXPORTED", "READY", "MESSAGE")
	p.table(importers, "IMPORTER", "IMPORTED", "READY", "IPS", "MESSAGE")

	var notes []string
	for _, c := range r.Conflicts {
		notes = append(notes, fmt.Sprintf("%s: the oldest export, in %s, has precedence.", c, r.Oldest))
	}
	for _, u := range r.Unseen {
		notes = append(notes, fmt.Sprintf("Whether %s exports it is not known: %s", u.Cluster, u.Message))
	}
	p.paragraph(notes...)
	if r.Placement != nil {
		p.line()
		r.Placement.write(p)
	}
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"atoll.dev/atoll/internal/services"
)

// A serviceReport shows one service across the cluster set.
type serviceReport struct {
	objectRef
	services.Report
	// Placement is that of the hub's own ServiceExport of this name, if it has one.
	Placement *objectReport `json:"placement,omitempty"`
}

func (r *statusReader) namesExport(kind string) bool {
	mapping, err := r.flags.mapping(kind)
	return err == nil && mapping.GroupVersionKind.GroupKind() == schema.GroupKind{Group: mcs.GroupName, Kind: mcs.ServiceExportKindName}
}

func (r *statusReader) service(ctx context.Context, kind, name string) (*serviceReport, error) {
	report := &serviceReport{objectRef: objectRef{Kind: mcs.ServiceExportKindName, Namespace: r.namespace, Name: name}}
	request := r.get(mcs.SchemeGroupVersion, mcs.ServiceExportPluralName, r.namespace).Name(name).SubResource(services.Subresource)
	if err := decodeResponse(ctx, request, &report.Report); err != nil {
		return nil, err
	}
	// Most exports are made on members, so the hub need not have one.
	report.Placement, _ = r.object(ctx, kind, name)
	if report.Placement == nil && len(report.Exporters)+len(report.Unseen) == 0 {
		return nil, fmt.Errorf("no member of the cluster set has a %s; check the name, and the namespace given by -n", report.objectRef)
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
		p.line(fmt.Sprintf("%s is imported as %s, with ports %s", r, r.Type, cmp.Or(strings.Join(ports, ", "), "none")))
	}
	if len(r.Exporters) > 0 {
		p.line()
		p.line("EXPORTER", "EXPORTED", "READY", "MESSAGE")
	}
	for _, e := range r.Exporters {
		p.line(e.Cluster, yesOrNo(e.Ready), fmt.Sprintf("%d/%d", e.ReadyEndpoints, e.Endpoints), e.Message)
	}
	if len(r.Importers) > 0 {
		p.line()
		p.line("IMPORTER", "IMPORTED", "READY", "IPS", "MESSAGE")
	}
	for _, i := range r.Importers {
		ready := "-"
		if i.Ready {
			ready = fmt.Sprintf("%d/%d", i.ReadyEndpoints, i.Endpoints)
		}
		p.line(i.Cluster, yesOrNo(i.Ready), ready, cmp.Or(strings.Join(i.IPs, ","), "-"), i.Message)
	}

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

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

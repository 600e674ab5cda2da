package controlplane

import (
	_ "embed"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	auditapi "k8s.io/apiserver/pkg/apis/audit"
	"k8s.io/apiserver/pkg/audit"
	genericoptions "k8s.io/apiserver/pkg/server/options"

	"atoll.dev/atoll/api/atoll"
)

//go:embed audit-policy.yaml
var defaultAuditPolicy []byte

// auditBackups bounds the log to about a gigabyte, since each file is started anew at 100 MB.
const auditBackups = 10

func setAudit(o *genericoptions.AuditOptions, config Config) error {
	o.LogOptions.Path, o.LogOptions.MaxBackups, o.PolicyFile = config.Security.AuditLogPath, auditBackups, config.Security.AuditPolicyFile
	if o.LogOptions.Path == "" || o.PolicyFile != "" {
		return nil
	}
	o.PolicyFile = filepath.Join(config.DataDir, "default-audit-policy.yaml")
	return writeAtomically(o.PolicyFile, defaultAuditPolicy)
}

// discreet keeps secret data out of the audit log, whatever the policy asks for.
type discreet struct {
	audit.Backend
	// encrypted are the resources that are encrypted at rest.
	encrypted []schema.GroupResource
}

func (d discreet) ProcessEvents(events ...*auditapi.Event) bool {
	events = slices.Clone(events)
	for i, event := range events {
		if event.ObjectRef != nil && d.holdsSecrets(event.ObjectRef) {
			events[i] = withoutContent(*event)
		}
	}
	return d.Backend.ProcessEvents(events...)
}

func (d discreet) holdsSecrets(ref *auditapi.ObjectReference) bool {
	// Atoll's own kinds include plans, which carry any manifest, and issued credentials.
	return ref.APIGroup == atoll.Group || ref.Resource == "tokenreviews" || ref.Subresource == "token" ||
		slices.ContainsFunc(d.encrypted, func(r schema.GroupResource) bool {
			return r.Group == ref.APIGroup && (r.Resource == "*" || r.Resource == ref.Resource)
		})
}

// withoutContent also drops the text of an error and the patches of webhooks, since both can quote the object.
func withoutContent(event auditapi.Event) *auditapi.Event {
	event.Level, event.RequestObject, event.ResponseObject = auditapi.LevelMetadata, nil, nil
	if status := event.ResponseStatus; status != nil {
		event.ResponseStatus = &metav1.Status{Status: status.Status, Reason: status.Reason, Code: status.Code}
	}
	event.Annotations = maps.Clone(event.Annotations)
	maps.DeleteFunc(event.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, "patch.webhook.admission.k8s.io/") })
	return &event
}

package federated

import (
	"cmp"

	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
)

// codeOf returns "" for a copy that is as it should be. unusable says that its template is at fault.
func codeOf(c *engine.Copy, unusable bool) string {
	switch removes := c.Want.Action.Removes(); {
	case c.Away:
		return api.CodeNotReady
	case c.Current():
		return ""
	case removes && (c.Phase != deliver.Stuck || c.Want.Hold != "" || c.Reason == deliver.Leaving):
		return api.CodeLeaving
	case c.Want.Action == deliver.Release:
		return api.CodeNotUnlabelled
	case removes:
		return api.CodeNotDeleted
	case unusable:
		return api.CodeNoResource
	case c.Want.Manifest == nil:
		return api.CodeOverrides
	case c.Phase != deliver.Stuck:
		return api.CodePending
	case c.Reason == deliver.Exempt:
		return api.CodeExempt
	case c.Reason == deliver.Stranger, c.Reason == deliver.Clash:
		return api.CodeExists
	case c.Reason == deliver.Blind:
		return api.CodeUnseen
	case c.Present:
		return api.CodeNotUpdated
	}
	return api.CodeNotCreated
}

func messageOf(c *engine.Copy) string {
	if c.Current() && c.UID == "" && c.Want.GroupKind() == kind.Namespace {
		return api.Borrowed
	}
	return cmp.Or(c.Message, c.Remark.Text)
}

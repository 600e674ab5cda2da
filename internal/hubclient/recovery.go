package hubclient

import (
	"context"
	"io"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

// Backup starts to read a backup of the hub. Only the file's own checksum tells whether all of it came.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.rest.Get().AbsPath(v1alpha1.BackupPath).Stream(ctx)
}

// Recovery says whether the hub was restored, and is paused. It is cheap.
func (c *Client) Recovery(ctx context.Context) (*v1alpha1.Recovery, error) {
	answer := &v1alpha1.Recovery{}
	return answer, ofRecovery(c.rest.Get()).Do(ctx).Into(answer)
}

// Resumption says what resuming would do. It gives a hub that is still looking at its members some time.
func (c *Client) Resumption(ctx context.Context, patience time.Duration) (answer *v1alpha1.Resumption, _ error) {
	if err := PollFor(ctx, patience, func() (bool, error) {
		answer = &v1alpha1.Resumption{}
		err := ofRecovery(c.rest.Get()).SubResource("resumption").Do(ctx).Into(answer)
		return !answer.Settling, err
	}); err != nil {
		return nil, err
	}
	return answer, nil
}

// Resume ends the pause.
func (c *Client) Resume(ctx context.Context) error {
	consent := &v1alpha1.Resumption{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.HubName}}
	return ofRecovery(c.rest.Post()).SubResource("resumption").Body(consent).Do(ctx).Error()
}

// Strays has the members searched for objects that bear the hub's mark, and that it has no record of.
// It returns a search that has not ended once its patience has.
func (c *Client) Strays(ctx context.Context, patience time.Duration) (answer *v1alpha1.StraySearch, _ error) {
	if err := PollFor(ctx, patience, func() (bool, error) {
		answer = &v1alpha1.StraySearch{}
		err := ofRecovery(c.rest.Get()).SubResource("strays").Do(ctx).Into(answer)
		return !answer.Searching, err
	}); err != nil {
		return nil, err
	}
	return answer, nil
}

// HandOver adopts or releases a stray. For an adoption it returns the name of the ManifestWork.
func (c *Client) HandOver(ctx context.Context, stray v1alpha1.Stray, adopt, dryRun bool) (work string, _ error) {
	handover := &v1alpha1.Handover{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.HubName}, Stray: stray, Adopt: adopt}
	request := ofRecovery(c.rest.Post()).SubResource("handover").Body(handover)
	if dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	err := request.Do(ctx).Into(handover)
	return handover.Work, err
}

func ofRecovery(request *rest.Request) *rest.Request {
	return request.Resource("recoveries").Name(v1alpha1.HubName)
}

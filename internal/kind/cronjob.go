package kind

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// foldCronJob keeps the latest times that were ever reported, as a cluster that is not seen did run.
func foldCronJob(hub *stored[ignored, batchv1.CronJobStatus], fleet Fleet) {
	s := &hub.Status
	s.Active = nil
	for _, c := range fleet.Copies {
		reported := statusOf[batchv1.CronJobStatus](c)
		for _, job := range first(reported.Active) {
			s.Active = append(s.Active, corev1.ObjectReference{
				APIVersion: batchv1.SchemeGroupVersion.String(), Kind: "Job", Namespace: phrase.Quote(job.Namespace), Name: phrase.Quote(job.Name),
			})
		}
		s.LastScheduleTime = latest(s.LastScheduleTime, fleet.believe(reported.LastScheduleTime))
		s.LastSuccessfulTime = latest(s.LastSuccessfulTime, fleet.believe(reported.LastSuccessfulTime))
	}
}

func observeCronJob(live *object.Object, o *Observation) error {
	_, s, err := read[ignored, batchv1.CronJobStatus](live, o)
	o.Mixed = len(s.Active) > 0
	return err
}

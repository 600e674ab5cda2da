package cli

import (
	"fmt"
	"strings"
	"testing"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

func TestAThousandReasonsFitAScreen(t *testing.T) {
	for name, c := range map[string]struct{ detail, want string }{
		"numbers become ranges": {"gets %d replicas: its weight is %[1]d", "gets 1..1000 replicas: its weight is 1..1000"},
		"words are counted":     {"has the taint %q", "1000 reasons, which --all lists"},
	} {
		t.Run(name, func(t *testing.T) {
			why := &v1alpha1.Explanation{Clusters: []v1alpha1.ClusterReason{{Clusters: []string{"x"}, Count: 1, Field: "exclude"}}}
			for i := 1; i <= 1000; i++ {
				detail := fmt.Sprintf(c.detail, i)
				if strings.Contains(c.detail, "%q") {
					detail = fmt.Sprintf(c.detail, strings.Repeat("t", i))
				}
				why.Clusters = append(why.Clusters, v1alpha1.ClusterReason{Clusters: []string{fmt.Sprint("c", i)}, Count: 1, Field: "weight", Detail: detail})
			}
			var short, long page
			whyReport{why, false}.write(&short)
			whyReport{why, true}.write(&long)
			if got := short.String(); strings.Count(got, "\n") != 5 || !strings.Contains(got, c.want) || !strings.Contains(got, "and 995 more") || !strings.Contains(got, "exclude") {
				t.Errorf("the report is\n%s", got)
			}
			if got := strings.Count(long.String(), "\n"); got != 1004 {
				t.Errorf("with --all, the report has %d lines", got)
			}
		})
	}
}

# Alert rules for Prometheus. They expect each hub to be one job, with all of its replicas as targets.
groups:
  - name: atoll-hub
    rules:
      - alert: AtollHubDown
        expr: absent(atoll_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the hub can be scraped.
          description: Members keep what they have, but nothing new reaches them. Check the hub's process and its log.
      - alert: AtollNoLeader
        expr: max by (job) (atoll_leader) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica leads, so nothing is delivered.
          description: Check that etcd has a quorum and room, and see the replicas' logs.
      - alert: AtollPaused
        expr: max by (job) (atoll_paused) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The hub was restored from a backup, and is still paused.
          description: See what would change with atoll status, then run atoll resume.
      - alert: AtollStoreFull
        expr: atoll_store_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The store is out of space, and refuses writes.
          description: atoll doctor says whether the disk or the quota is the cause.
      - alert: AtollStoreFillingUp
        expr: atoll_store_size_bytes / atoll_store_quota_bytes > 0.8 or atoll_store_disk_free_bytes < 2^30
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The store is near its quota, or its disk has under 1 GiB free.
          description: Free some space, or delete objects that are not needed.
      - alert: AtollCertificateExpiring
        expr: atoll_certificate_expiry_timestamp_seconds - time() < atoll_certificate_lifetime_seconds / 4
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The hub's {{ $labels.certificate }} certificate is in the last quarter of its life.
          description: It should have renewed itself halfway. See the hub's log.
  - name: atoll-delivery
    rules:
      - alert: AtollEngineBehind
        expr: min_over_time(atoll_queue_depth[10m]) > 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The engine has not caught up for a quarter of an hour.
          description: Check the leader's CPU and the store's latency.
      - alert: AtollEngineFailing
        expr: atoll_failing_objects > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The engine keeps failing on {{ $value }} objects.
          description: Look for "Cannot propagate" in the leader's log.
      - alert: AtollDeliverySlow
        expr: histogram_quantile(0.9, sum by (job, le) (rate(atoll_delivery_lag_seconds_bucket[10m]))) > 30
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A tenth of all changes take over 30 s to reach their members.
          description: The lag of each member shows whether it is the hub that is slow.
      - alert: AtollRemovalsHeld
        expr: atoll_holds > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The removal guard has stopped a change.
          description: atoll status shows the cause. Undo it, or run atoll approve.
      - alert: AtollRolloutHalted
        expr: atoll_rollouts{phase="Halted"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} rollouts have halted."
          description: atoll status shows which, and why.
  - name: atoll-members
    rules:
      - alert: AtollMemberNotReady
        expr: atoll_member_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Member {{ $labels.cluster }} is not ready.
          description: atoll doctor says why.
      - alert: AtollMemberBehind
        expr: atoll_member_oldest_change_seconds > 600 and atoll_member_ready == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Member {{ $labels.cluster }} has lacked a change for over ten minutes.
          description: atoll status shows what is stuck.
      - alert: AtollMemberObjectsStuck
        expr: atoll_member_copies{state="stuck"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} objects are stuck on member {{ $labels.cluster }}."
          description: atoll status lists them, each with its reason.
      - alert: AtollMemberErrors
        expr: increase(atoll_member_errors_total[15m]) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Objects keep becoming stuck on member {{ $labels.cluster }}.
          description: Check its API server and its admission webhooks.
      - alert: AtollMemberDrifting
        expr: increase(atoll_member_drift_repairs_total[1h]) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Something on member {{ $labels.cluster }} keeps changing the hub's objects.
          description: atoll status names the field manager while the two fight.
      - alert: AtollMemberTokenExpiring
        expr: atoll_member_token_expiry_timestamp_seconds - time() < 6 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The hub's token for member {{ $labels.cluster }} runs out within six hours.
          description: It should have been renewed. See the hub's log, or join the cluster again.

route:
  receiver: tickets
  group_by: [alertname, cluster, problem]
  routes:
    - matchers: [severity="critical"]
      receiver: pager

# Until these get a webhook or the like, alerts show only on Alertmanager's page.
receivers:
  - name: tickets
  - name: pager

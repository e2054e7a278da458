apiVersion: 1
providers:
  - name: loopwatch
    type: file
    options:
      path: /etc/grafana/dashboards

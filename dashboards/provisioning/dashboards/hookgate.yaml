apiVersion: 1
providers:
  - name: hookgate
    folder: Hookgate
    type: file
    options:
      path: /var/lib/grafana/dashboards/hookgate

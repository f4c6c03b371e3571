global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files:
  - fleet-alerts.yml
scrape_configs:
  - job_name: hookgate-hub
    # List each replica, and not their load balancer. Beyond loopback or with --proxy, add a viewer's token:
    # authorization: { credentials_file: /etc/prometheus/hookgate.token }
    static_configs:
      - targets: ['127.0.0.1:7718']

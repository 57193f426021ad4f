# The minimal configuration for Prometheus. Merge it into your own settings.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml
  - usage.yml

scrape_configs:
  - job_name: gc-exporter
    static_configs:
      - targets: [localhost:9855]

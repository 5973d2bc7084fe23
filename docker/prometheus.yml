# For a Prometheus on the Compose network. The file fracas-key beside this one holds one of FRACAS_API_KEYS.
global:
  scrape_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: fracas-api
    authorization:
      credentials_file: fracas-key
    static_configs:
      - targets: ["api:8000"]

  - job_name: fracas-worker
    authorization:
      credentials_file: fracas-key
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 8000

apiVersion: 1
providers:
  - {name: scorekeeper, type: file, options: {path: /var/lib/dashboards}}

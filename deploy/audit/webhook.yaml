# Where kube-apiserver posts its audit events. Give it this file with
# --audit-webhook-config-file, and policy.yaml with --audit-policy-file. See docs/evidence.md.
apiVersion: v1
kind: Config
current-context: loopwatch
contexts:
  - name: loopwatch
    context: {cluster: loopwatch, user: loopwatch}
clusters:
  - name: loopwatch
    cluster:
      # The path ends with the cluster's name, because the API server drops a query.
      # It sends the token only over HTTPS.
      server: https://loopwatch.example.com:9470/api/v1/logs/prod
      certificate-authority: /etc/kubernetes/loopwatch/ca.crt
users:
  - name: loopwatch
    user:
      tokenFile: /etc/kubernetes/loopwatch/token

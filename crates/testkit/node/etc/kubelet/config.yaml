apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
tlsCertFile: /etc/kubelet/certificate.pem
tlsPrivateKeyFile: /etc/kubelet/key.pem
authentication:
  x509:
    clientCAFile: /etc/kubelet/certificate.pem
  webhook:
    enabled: false
authorization:
  mode: AlwaysAllow
# The cluster has no Services and no DNS.
makeIPTablesUtilChains: false
resolvConf: ""
# The one image cannot be pulled again.
imageGCHighThresholdPercent: 100

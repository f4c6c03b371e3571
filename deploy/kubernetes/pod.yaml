# An agent with Hookgate beside it, for Kubernetes 1.29 or later. docs/deployment.md has the steps.
apiVersion: v1
kind: Pod
metadata:
  name: guarded-agent
spec:
  restartPolicy: Never
  # The sidecar gets what the agent leaves of this, and needs up to 30 seconds to ship its last records.
  terminationGracePeriodSeconds: 60
  # With either, the agent could get at the invite or at the gateway's files.
  automountServiceAccountToken: false
  shareProcessNamespace: false
  securityContext:
    runAsNonRoot: true
    seccompProfile: { type: RuntimeDefault }

  initContainers:
    - name: hookgate
      image: registry.example.com/hookgate:0.1.0
      # This makes it a sidecar, which starts before the agent and stops after it.
      restartPolicy: Always
      args: [serve, --publish, /run/hookgate]
      env:
        - { name: HOOKGATE_HUB_URL, value: https://hub.example.com }
        - name: HOOKGATE_INVITE
          valueFrom:
            secretKeyRef: { name: hookgate-invite, key: invite }
      # It succeeds once the gateway has the fleet's policy and answers. Only then does the agent start.
      startupProbe:
        exec:
          command:
            - sh
            - -c
            - test -s /run/hookgate/agent.token || hookgate tokens issue agent > /run/hookgate/agent.token
        periodSeconds: 1
        timeoutSeconds: 15
        failureThreshold: 60
      securityContext:
        runAsUser: 64101
        runAsGroup: 64101
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: { drop: [ALL] }
      resources:
        requests: { cpu: 100m, memory: 192Mi }
        limits: { memory: 1Gi }
      volumeMounts:
        - { name: state, mountPath: /var/lib/hookgate }
        - { name: scratch, mountPath: /tmp }
        - { name: published, mountPath: /run/hookgate }
        # At the agent's own path, so that the gateway can follow links and read the repository.
        - { name: workspace, mountPath: /workspace, readOnly: true }

  containers:
    - name: agent
      # Yours. It needs the agent host and the `hookgate` command.
      image: registry.example.com/agent:1.0.0
      command:
        - sh
        - -c
        - hookgate login --from /run/hookgate < /run/hookgate/agent.token && hookgate connect && exec "$@"
        - sh
      args: [claude, --print, Fix the failing test]
      workingDir: /workspace
      env:
        - { name: HOME, value: /home/agent }
      securityContext:
        runAsUser: 64102
        runAsGroup: 64102
        allowPrivilegeEscalation: false
        capabilities: { drop: [ALL] }
      volumeMounts:
        - { name: published, mountPath: /run/hookgate, readOnly: true }
        - { name: workspace, mountPath: /workspace }
        - { name: home, mountPath: /home/agent }

  volumes:
    # admin.token, the audit, its key and the enrolment. Never mount it in the agent's container.
    - { name: state, emptyDir: {} }
    - { name: scratch, emptyDir: {} }
    # The gateway's address, and the agent's own token.
    - { name: published, emptyDir: { medium: Memory, sizeLimit: 1Mi } }
    - { name: workspace, emptyDir: {} }
    - { name: home, emptyDir: {} }

# One pod for each shard. The claim "gpunet" must allow ReadWriteMany, and hold study.toml.
# When the Job completes, run the image with "study collect results" on the same claim.
apiVersion: batch/v1
kind: Job
metadata:
  name: gpunet-study
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimit: 12
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
      containers:
        - name: shard
          image: registry.example.org/gpunet:cpu # where you pushed it
          args: [study, run, study.toml, --out, results, --shard, "$(SHARD)/4"]
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            limits: # for a GPU, use gpunet:cuda and add "nvidia.com/gpu: 1"
              cpu: "4"
              memory: 4Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: work, mountPath: /work }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: work
          persistentVolumeClaim: { claimName: gpunet }
        - name: tmp
          emptyDir: {}

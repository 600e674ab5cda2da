# The kinds of work.open-cluster-management.io, for kubectl explain and server-side apply.
ManifestWork:
  description: ManifestWork keeps a list of objects on one member. Its namespace is named after the cluster.
  properties:
    spec: &workSpec
      description: Spec lists objects for the cluster that the work's namespace is named after.
      type: object
      properties:
        workload:
          description: Workload holds the objects.
          type: object
          properties:
            manifests:
              description: Manifests are whole Kubernetes objects, each listed once. Together they may have 500 KiB.
              type: array
              x-kubernetes-list-type: atomic
              items: {type: object, x-kubernetes-preserve-unknown-fields: true}
        manifestConfigs:
          description: ManifestConfigs give options to some of the objects. Each option comes from the first matching entry that sets it.
          type: array
          x-kubernetes-list-type: atomic
          items:
            type: object
            required: [resourceIdentifier]
            properties:
              resourceIdentifier:
                description: ResourceIdentifier picks objects. In namespace and name, * stands for any run of characters.
                type: object
                required: [resource, name]
                properties: &identifier
                  group: {type: string, description: "Group is the API group, which is empty for the core group."}
                  resource: {type: string, description: "Resource is the plural, such as deployments."}
                  namespace: {type: string, description: Namespace is empty for a cluster-scoped object.}
                  name: {type: string, description: Name is the object's name.}
              updateStrategy:
                description: UpdateStrategy says how the objects are written.
                type: object
                properties:
                  type:
                    description: Update keeps an object as its manifest says, CreateOnly writes it when it is absent, ServerSideApply applies it, and ReadOnly only watches it.
                    type: string
                    enum: [Update, CreateOnly, ServerSideApply, ReadOnly]
                    default: Update
                  serverSideApply:
                    description: ServerSideApply holds the options of that type.
                    type: object
                    properties:
                      fieldManager: {type: string, default: work-agent, description: FieldManager is the name to apply under. It starts with work-agent.}
                      force: {type: boolean, description: "Force takes over fields that others manage, and an object that is not this hub's."}
                      ignoreFields:
                        description: IgnoreFields leaves some fields to the member.
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys: [condition]
                        items:
                          type: object
                          properties:
                            condition:
                              description: OnSpokePresent writes the fields at creation only. OnSpokeChange keeps the member's edits until the manifest changes.
                              type: string
                              enum: [OnSpokePresent, OnSpokeChange]
                              default: OnSpokePresent
                            jsonPaths: {type: array, items: {type: string}, description: "JSONPaths name fields in kubectl's JSONPath, without braces."}
                            jsonPointers: {type: array, items: {type: string}, description: JSONPointers name fields as RFC 6901 does.}
                            jqPathExpressions: {type: array, items: {type: string}, description: JQPathExpressions name fields in jq.}
              feedbackScrapeType:
                description: FeedbackScrapeType makes no difference, since every object is watched.
                type: string
                enum: [Poll, Watch]
                default: Poll
              feedbackRules:
                description: FeedbackRules copy values from the live objects into the work's status.
                type: array
                items:
                  type: object
                  required: [type]
                  properties:
                    type:
                      description: WellKnownStatus takes the usual values of a Deployment, DaemonSet, Job or Pod. JSONPaths takes those listed.
                      type: string
                      enum: [WellKnownStatus, JSONPaths]
                    jsonPaths:
                      description: JSONPaths are the values to take.
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [name]
                      items:
                        type: object
                        required: [name, path]
                        properties:
                          name: {type: string, description: Name is what the status calls the value.}
                          path: {type: string, description: "Path is a JSONPath without braces, such as .status.replicas."}
                          version: {type: string, description: "Version, if set, must be the object's API version."}
              conditionRules:
                description: ConditionRules derive conditions from the live objects.
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [condition]
                items:
                  type: object
                  required: [condition, type]
                  properties:
                    condition: {type: string, description: Condition is the type of the condition to set.}
                    type:
                      description: WellKnownConditions knows when a Job or a Pod is Complete. CEL evaluates celExpressions.
                      type: string
                      enum: [WellKnownConditions, CEL]
                    celExpressions: {type: array, items: {type: string}, description: CELExpressions must all be true of the variable object.}
                    message: {type: string, description: Message is the condition's message.}
                    messageExpression: {type: string, description: "MessageExpression, in CEL over object and result, overrules message unless it gives nothing."}
        deleteOption:
          description: DeleteOption says what becomes of an object when the work is deleted or no longer lists it.
          type: object
          properties:
            propagationPolicy:
              description: Foreground deletes the objects, Orphan leaves them, and SelectivelyOrphan leaves those listed.
              type: string
              enum: [Foreground, Orphan, SelectivelyOrphan]
              default: Foreground
            selectivelyOrphans:
              description: SelectivelyOrphans lists the objects to leave.
              type: object
              properties:
                orphaningRules:
                  description: OrphaningRules each name one object exactly.
                  type: array
                  items: {type: object, required: [resource, name], properties: *identifier}
            ttlSecondsAfterFinished:
              description: TTLSecondsAfterFinished has the work deleted that long after it became Complete.
              type: integer
              format: int64
        executor:
          description: Executor limits the work to what someone on the member may do.
          type: object
          properties:
            subject:
              description: Subject is whose rights are checked.
              type: object
              required: [type]
              properties:
                type: {type: string, enum: [ServiceAccount], description: Type is the kind of subject.}
                serviceAccount:
                  description: ServiceAccount is an account on the member.
                  type: object
                  required: [namespace, name]
                  properties:
                    namespace: {type: string, description: Namespace is the account's namespace.}
                    name: {type: string, description: Name is the account's name.}
    status:
      description: Status says what has become of the objects.
      type: object
      properties:
        conditions: &conditions
          description: Conditions include Applied and Available, and those that conditionRules set.
          type: array
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [type]
          items:
            type: object
            required: [type, status, reason, message, lastTransitionTime]
            properties:
              type: {type: string, description: Type names the fact.}
              status: {type: string, enum: ["True", "False", Unknown], description: Status says whether it holds.}
              reason: {type: string, description: "Reason is the cause, as one word."}
              message: {type: string, description: "Message is the cause, as a sentence."}
              observedGeneration: {type: integer, format: int64, description: ObservedGeneration is the generation of the spec that it is about.}
              lastTransitionTime: {type: string, format: date-time, description: LastTransitionTime is when it last changed.}
        resourceStatus:
          description: ResourceStatus goes into each object.
          type: object
          properties:
            manifests:
              description: Manifests has an entry for each manifest, in the order of the spec.
              type: array
              items:
                type: object
                required: [resourceMeta, conditions]
                properties:
                  resourceMeta:
                    description: ResourceMeta identifies the object.
                    type: object
                    required: [ordinal]
                    properties:
                      <<: *identifier
                      ordinal: {type: integer, format: int32, description: Ordinal is the manifest's index in the spec.}
                      version: {type: string, description: Version is the API version.}
                      kind: {type: string, description: Kind is the object's kind.}
                  conditions: *conditions
                  statusFeedback:
                    description: StatusFeedback holds what feedbackRules asked for.
                    type: object
                    properties:
                      values:
                        description: Values are those that the object has.
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys: [name]
                        items:
                          type: object
                          required: [name, fieldValue]
                          properties:
                            name: {type: string, description: Name is the name that the rule gave.}
                            fieldValue:
                              description: FieldValue holds the value in the field that its type names.
                              type: object
                              required: [type]
                              properties:
                                type: {type: string, enum: [Integer, String, Boolean, JsonRaw], description: Type says which field is set.}
                                integer: {type: integer, format: int64, description: Integer is a whole number.}
                                string: {type: string, description: String is a text.}
                                boolean: {type: boolean, description: Boolean is true or false.}
                                jsonRaw: {type: string, description: "JSONRaw is any other value, as JSON of at most 1024 bytes."}
ManifestWorkReplicaSet:
  description: ManifestWorkReplicaSet keeps a list of objects on every cluster that some Placements choose.
  properties:
    spec:
      description: Spec gives the objects and the Placements.
      type: object
      required: [manifestWorkTemplate, placementRefs]
      properties:
        manifestWorkTemplate:
          <<: *workSpec
          description: ManifestWorkTemplate is the spec of a ManifestWork, for each chosen cluster.
        cascadeDeletionPolicy:
          description: Background lets a deleted set go at once, and Foreground keeps it until its objects are gone.
          type: string
          enum: [Background, Foreground]
          default: Background
        placementRefs:
          description: PlacementRefs name Placements of this namespace. A cluster that several choose belongs to the first.
          type: array
          items:
            type: object
            required: [name]
            properties:
              name: {type: string, description: Name is the Placement's name.}
              rolloutStrategy:
                description: RolloutStrategy says in what order the clusters get the objects, and each change to them.
                type: object
                properties:
                  type:
                    description: All goes everywhere at once, Progressive a few clusters at a time, and ProgressivePerGroup one decision group at a time.
                    type: string
                    enum: [All, Progressive, ProgressivePerGroup]
                    default: All
                  all:
                    description: All holds the options of that type.
                    type: object
                    properties: &rolloutConfig
                      minSuccessTime: {type: string, description: "MinSuccessTime, such as 5m, is how long a cluster must have succeeded before another takes its place."}
                      progressDeadline: {type: string, default: None, description: "ProgressDeadline, such as 10m, is how long a cluster may take before it counts as failed."}
                      maxFailures: {x-kubernetes-int-or-string: true, description: MaxFailures is the number or percentage of clusters that may fail without halting the rollout.}
                  progressivePerGroup:
                    description: ProgressivePerGroup holds the options of that type.
                    type: object
                    properties: &groupedConfig
                      <<: *rolloutConfig
                      mandatoryDecisionGroups:
                        description: MandatoryDecisionGroups go first, and none of their clusters may fail.
                        type: array
                        items:
                          type: object
                          properties:
                            groupName: {type: string, description: GroupName picks the decision groups of that name.}
                            groupIndex: {type: integer, format: int32, description: "GroupIndex picks one by its index, if there is no groupName."}
                  progressive:
                    description: Progressive holds the options of that type.
                    type: object
                    properties:
                      <<: *groupedConfig
                      maxConcurrency: {x-kubernetes-int-or-string: true, description: MaxConcurrency is the number or percentage of clusters that change at a time. 0 means all.}
    status:
      description: Status counts the clusters by how far they have come.
      type: object
      properties:
        conditions:
          <<: *conditions
          description: Conditions are PlacementVerified, PlacementRolledOut and ManifestworkApplied.
        summary: &summary
          description: Summary counts clusters.
          type: object
          properties:
            desiredTotal: {type: integer, description: DesiredTotal counts those that are chosen.}
            total: {type: integer, description: Total counts those that have been sent some revision of the template.}
            updated: {type: integer, description: Updated counts those that have been sent the latest. The other counts are of these.}
            applied: {type: integer, description: Applied counts those that have applied every manifest.}
            available: {type: integer, description: Available counts those on which every object exists.}
            progressing: {type: integer, description: Progressing counts those with that condition.}
            degraded: {type: integer, description: Degraded counts those with that condition.}
        placementSummary:
          description: PlacementSummary has an entry for each of placementRefs.
          type: array
          items:
            type: object
            properties:
              name: {type: string, description: Name is the Placement's name.}
              availableDecisionGroups: {type: string, description: AvailableDecisionGroups counts its groups and clusters in words.}
              summary: *summary

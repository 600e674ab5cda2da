# The kinds of cluster.open-cluster-management.io. This is read after schema_work.yaml, whose anchors it uses.
ManagedClusterSet:
  description: ManagedClusterSet is a group of clusters that can be bound to namespaces.
  properties:
    spec:
      description: Spec says which clusters are in the set.
      type: object
      properties:
        clusterSelector:
          description: ClusterSelector picks Clusters by their labels.
          type: object
          properties:
            selectorType:
              description: ExclusiveClusterSetLabel picks those whose label cluster.open-cluster-management.io/clusterset is the set's name. LabelSelector uses that field.
              type: string
              enum: [ExclusiveClusterSetLabel, LabelSelector]
              default: ExclusiveClusterSetLabel
            labelSelector: &labelSelector
              description: LabelSelector picks Clusters by their labels. An empty one picks all.
              type: object
              x-kubernetes-map-type: atomic
              properties:
                matchLabels: {type: object, additionalProperties: {type: string}, description: MatchLabels must all be there.}
                matchExpressions: &expressions
                  description: MatchExpressions must all hold.
                  type: array
                  items:
                    type: object
                    required: [key, operator]
                    properties:
                      key: {type: string, description: Key is the name of the label or claim.}
                      operator: {type: string, description: "Operator is In, NotIn, Exists or DoesNotExist."}
                      values: {type: array, items: {type: string}, description: Values are those for In and NotIn.}
        managedNamespaces: &refusedList
          description: This field is refused.
          type: array
          items: {type: object, x-kubernetes-preserve-unknown-fields: true}
    status:
      description: Status says whether the set has clusters.
      type: object
      properties:
        conditions: {<<: *conditions, description: Conditions has ClusterSetEmpty.}
ManagedClusterSetBinding:
  description: ManagedClusterSetBinding lets the Placements of its namespace choose the clusters of a set. Creating one needs the verb create on managedclustersets/bind.
  properties:
    spec:
      description: Spec names the set.
      type: object
      required: [clusterSet]
      properties:
        clusterSet: {type: string, description: "ClusterSet is the name of the set, which the binding must have too."}
    status:
      description: Status says whether the set exists.
      type: object
      properties:
        conditions: {<<: *conditions, description: Conditions has Bound.}
Placement:
  description: Placement chooses clusters from the sets that are bound to its namespace.
  properties:
    spec:
      description: Spec says which clusters to choose, and how to group them.
      type: object
      properties:
        clusterSets: {type: array, items: {type: string}, description: ClusterSets narrows the choice to some of the bound sets.}
        numberOfClusters: {type: integer, format: int32, description: NumberOfClusters is how many of the best to choose. Unset means all.}
        predicates:
          description: Predicates narrow the choice to the clusters that match any one of them.
          type: array
          items:
            type: object
            properties:
              requiredClusterSelector:
                description: RequiredClusterSelector matches a cluster if all its parts do.
                type: object
                properties:
                  labelSelector: *labelSelector
                  claimSelector: &claimSelector
                    description: ClaimSelector picks clusters by id.k8s.io, platform.open-cluster-management.io or region.open-cluster-management.io, which are a Cluster's id, provider and region.
                    type: object
                    properties:
                      matchExpressions: *expressions
                  celSelector:
                    description: This field is refused.
                    type: object
                    properties:
                      celExpressions: {type: array, items: {type: string}, description: This field is refused.}
        tolerations:
          description: Tolerations let tainted clusters be chosen.
          type: array
          items:
            type: object
            properties:
              key: {type: string, description: Key is the taint's key. Empty matches any.}
              operator: {type: string, enum: [Equal, Exists], default: Equal, description: Operator says whether the value must match.}
              value: {type: string, description: Value is the taint's value.}
              effect: {type: string, enum: [NoSelect, NoSelectIfNew, PreferNoSelect], description: "Effect matches NoExecute, NoSchedule or PreferNoSchedule, in that order. Empty matches any."}
              tolerationSeconds: {type: integer, format: int64, description: TolerationSeconds ends the toleration that long after the taint was added.}
        prioritizerPolicy:
          description: PrioritizerPolicy ranks the clusters for numberOfClusters.
          type: object
          properties:
            mode: {type: string, enum: [Additive, Exact], default: Additive, description: Additive starts from Steady and Balance at weight 1. Exact starts from nothing.}
            configurations:
              description: Configurations give weights to scores.
              type: array
              items:
                type: object
                required: [scoreCoordinate]
                properties:
                  weight: {type: integer, format: int32, default: 1, description: Weight is from -10 to 10. 0 turns the score off.}
                  scoreCoordinate:
                    description: ScoreCoordinate names the score.
                    type: object
                    properties:
                      type: {type: string, default: BuiltIn, description: Type must be BuiltIn.}
                      builtIn: {type: string, enum: [Steady, Balance, ResourceAllocatableCPU, ResourceAllocatableMemory], description: BuiltIn is the score's name.}
                      addOn: {type: object, x-kubernetes-preserve-unknown-fields: true, description: This field is refused.}
        scoreRateLimit: {type: string, default: 1m, description: ScoreRateLimit is how often scores of allocatable resources are looked at again.}
        sortBy: {type: string, default: ClusterName, description: SortBy must be ClusterName.}
        spreadPolicy:
          description: This field is refused.
          type: object
          properties:
            spreadConstraints: *refusedList
        decisionStrategy:
          description: DecisionStrategy divides the chosen clusters.
          type: object
          properties:
            groupStrategy:
              description: GroupStrategy forms the decision groups, by which a rollout goes.
              type: object
              properties:
                clustersPerDecisionGroup: {x-kubernetes-int-or-string: true, default: 100%, description: ClustersPerDecisionGroup is the number or percentage of clusters beyond which a group is split.}
                decisionGroups:
                  description: DecisionGroups each take the clusters that no earlier one took. The rest come last.
                  type: array
                  items:
                    type: object
                    required: [groupName]
                    properties:
                      groupName: {type: string, description: GroupName names the group.}
                      groupClusterSelector:
                        description: GroupClusterSelector matches a cluster if all its parts do.
                        type: object
                        properties:
                          labelSelector: *labelSelector
                          claimSelector: *claimSelector
    status:
      description: Status sums up the choice. PlacementDecisions name the clusters.
      type: object
      properties:
        conditions: {<<: *conditions, description: Conditions are PlacementSatisfied and PlacementMisconfigured.}
        numberOfSelectedClusters: {type: integer, format: int32, description: NumberOfSelectedClusters counts the chosen clusters.}
        lastScoreUpdateTime: {type: string, format: date-time, description: LastScoreUpdateTime is never set.}
        decisionGroups:
          description: DecisionGroups are in the order of a rollout.
          type: array
          items:
            type: object
            properties:
              decisionGroupIndex: {type: integer, format: int32, description: DecisionGroupIndex counts from 0.}
              decisionGroupName: {type: string, description: DecisionGroupName is empty for the clusters that no named group took.}
              clusterCount: {type: integer, format: int32, description: ClusterCount counts the group's clusters.}
              decisions: {type: array, items: {type: string}, description: Decisions name its PlacementDecisions.}
PlacementDecision:
  description: PlacementDecision names up to 100 of the clusters that a Placement has chosen. It can only be read.
  properties:
    status:
      description: Status holds the names.
      type: object
      properties:
        decisions:
          description: Decisions are in order of name.
          type: array
          items:
            type: object
            required: [clusterName]
            properties:
              clusterName: {type: string, description: ClusterName is the name of a Cluster.}
              reason: {type: string, description: Reason is empty.}
              score: {type: integer, format: int64, description: Score is never set.}

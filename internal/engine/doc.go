// Package engine is the loop that joins sources to members. It knows no dialect. One queue holds the keys of
// sources, so the passes for one source never overlap, and members are reached only through their own
// deliverers' queues.
//
// A pass (pass.go) takes a source through these steps. One that only news from a member woke starts at the fifth.
//
//  1. Ask the Source for its Intent (intent.go), and read the revisions that a rollout holds (staging.go).
//  2. Decide, without I/O (decide.go): evictions, the scheduler or a Pin, each cluster's revision, the ledger
//     (enter.go), and the marks for the removal guard (deselect.go). Those who need room take turns (room.go).
//  3. Tailor a manifest for each wanted copy (tailor.go).
//  4. Store the record, and only then index it (ledger.go).
//  5. Work out a want for each copy (dispatch.go), hold back what a move or a dependency must wait for
//     (moves.go, needs.go), and hand it to the member, unless another source leads there (sharing.go).
//  6. Take the members' reports into the ledger (ledger.go), and step the rollout (roll.go).
//  7. Publish the Outcome (outcome.go), and Report it to the Source.
//
// Explain (explain*.go) repeats the second step for its reasons. A Fork (fork*.go) runs them all on a draft.
//
// Locks are taken in this order: placing, ordering, mu, a deliverer's, and the one in claims.Index.
package engine

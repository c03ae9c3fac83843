#!/usr/bin/env bats
# Runs alone, since the wall clock can catch short work only from a processor of its own.

load sampling

@test "work in pieces shorter than a tick is counted in full" {
    run_agent event=wall,interval=1ms,total,file=out.collapsed Bursts 300 5000
    note_figure "$(samples out.collapsed 'Bursts\.first[; ]') / $(fact first)" "the first piece, over the truth"
    expect_near 25 "$(samples out.collapsed 'Bursts\.(first|second)[; ]')" "$(fact first) + $(fact second)" "the work"
    expect_near 15 "$(samples out.collapsed 'Bursts\.rest[; ]')" "$(fact rest)" "the rest"
}

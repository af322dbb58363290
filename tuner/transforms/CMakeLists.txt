warptune_library(warptune_transforms
    SOURCES alignment.cpp constants.cpp draft.cpp launch_bounds.cpp likely_winners.cpp loads.cpp restrict.cpp rewriter.cpp
            known_kernel.cpp thread_mapping.cpp thread_mapping_code.cpp transform.cpp transposing.cpp trials.cpp unrolling.cpp
            atomic_call.cpp atomics.cpp buffer_uses.cpp divide.cpp grid.cpp grid_loop.cpp grid_turns.cpp kernel_tree.cpp
            counter_digits.cpp launch_value.cpp math.cpp
            spread.cpp spread_body.cpp spread_guesses.cpp spread_launch.cpp
            address_guess.cpp site_use.cpp record_parts.cpp rehearsal.cpp stage.cpp struct_of_arrays.cpp wide.cpp
            wide_windows.cpp
            block_hazards.cpp blocks.cpp blocks_code.cpp carveout.cpp padding.cpp tables.cpp
    USES warptune_loops warptune_rewrite warptune_variant)

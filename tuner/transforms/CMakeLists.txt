warptune_library(warptune_transforms
    SOURCES draft.cpp kernel_tree.cpp known_kernel.cpp launch_value.cpp likely_winners.cpp rewriter.cpp transform.cpp
            shared_alignment.cpp trials.cpp
            alignment.cpp carveout.cpp constants.cpp divide.cpp launch_bounds.cpp loads.cpp math.cpp padding.cpp
            restrict.cpp tables.cpp thread_mapping.cpp thread_mapping_code.cpp transposing.cpp unrolling.cpp
            atomics/atomic_call.cpp atomics/atomics.cpp atomics/buffer_uses.cpp
            blocks/block_hazards.cpp blocks/blocks.cpp blocks/blocks_code.cpp
            grid/counter_digits.cpp grid/grid.cpp grid/grid_loop.cpp grid/grid_turns.cpp
            records/record_parts.cpp records/stage.cpp records/struct_of_arrays.cpp
            spread/spread.cpp spread/spread_body.cpp spread/spread_guesses.cpp spread/spread_launch.cpp
            wide/address_guess.cpp wide/rehearsal.cpp wide/site_use.cpp wide/wide.cpp wide/wide_windows.cpp
    USES warptune_loops warptune_rewrite warptune_variant)

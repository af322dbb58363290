warptune_library(warptune_explain
    SOURCES access_causes.cpp causes.cpp explain.cpp instrument.cpp pattern.cpp row_lengths.cpp
            shared_causes.cpp source_lines.cpp thread_causes.cpp trace.cpp transposing.cpp winner_cause.cpp
    USES warptune_device)
warptune_embed(warptune_explain probe_code_files generic.ptx prologue.ptx record.ptx)

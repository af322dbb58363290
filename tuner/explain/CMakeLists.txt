warptune_library(warptune_explain
    SOURCES access_causes.cpp causes.cpp explain.cpp instrument.cpp pattern.cpp row_lengths.cpp thread_causes.cpp
            trace.cpp transposing.cpp
    USES warptune_device)
warptune_embed(warptune_explain probe_code_files generic.ptx prologue.ptx record.ptx)

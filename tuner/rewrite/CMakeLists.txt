warptune_library(warptune_rewrite
    SOURCES built_ins.cpp call_graph.cpp edited_code.cpp helper_copies.cpp helper_form.cpp kernel_draft.cpp loops.cpp
            pointer_hazards.cpp thread_hazards.cpp
            element_uses.cpp shared_declarations.cpp
    USES warptune_compile warptune_syntax)

warptune_library(warptune_ptx
    SOURCES abstract_memory.cpp block_facts.cpp code_hash.cpp conduct.cpp cooperation.cpp cubin.cpp divergence.cpp
            facts.cpp lexer.cpp module.cpp parser.cpp patch.cpp pointer_flow.cpp slots.cpp syntax.cpp taint.cpp)
target_include_directories(warptune_ptx SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

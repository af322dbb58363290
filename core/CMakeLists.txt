# Applications link this one through the lookup library, so it needs no other library than fmt.
warptune_library(warptune_core SOURCES
    arguments.cpp call.cpp caveats.cpp checks.cpp driver.cpp expression.cpp expression_cpp.cpp hash.cpp jetson.cpp
    lasting_symbol.cpp lengths.cpp shared_library.cpp sizes.cpp statistics.cpp steps.cpp suggest.cpp text.cpp units.cpp value.cpp wrap.cpp
    expression/cpp_code.cpp expression/evaluate.cpp expression/functions.cpp expression/lexer.cpp
    expression/node.cpp expression/operators.cpp expression/parse.cpp expression/replace.cpp
    USES Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(warptune_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

if(WARPTUNE_TUNER)
    warptune_library(warptune_code_identity SOURCES code_digest.cpp code_formats.cpp USES warptune_core)
    warptune_library(warptune_files SOURCES atomic_file.cpp json_text.cpp text_file.cpp
                     USES warptune_core warptune_templates)
endif()

# warptune_add_kernel(TARGET NAME DATABASE file [BESIDE] [OUTPUT file] [DECLARATIONS file] [ROOT folder]
#                     [ALLOW_STALE] [OPTIONS option...])
#
# Exports NAME from the database whenever that changes, as NAME_tuned.cuh, for one of the target's .cu files to
# #include. Each build first checks that the kernel and its macros are as they were tuned. OPTIONS are those of
# `warptune export`. Without them it takes --all. Needs no GPU, and the result does not depend on the one that the
# build machine has.
function(warptune_add_kernel target name)
    cmake_parse_arguments(PARSE_ARGV 2 arg "BESIDE;ALLOW_STALE" "DATABASE;OUTPUT;DECLARATIONS;ROOT" "OPTIONS")
    if(NOT arg_DATABASE OR arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "Usage: warptune_add_kernel(TARGET NAME DATABASE file [BESIDE] [OUTPUT file] "
                            "[DECLARATIONS file] [ROOT folder] [ALLOW_STALE] [OPTIONS option...])")
    endif()
    if(NOT arg_OUTPUT)
        set(arg_OUTPUT ${name}_tuned.cuh)
    endif()
    if(NOT arg_OPTIONS)
        set(arg_OPTIONS --all)
    endif()
    if(arg_BESIDE)
        list(APPEND arg_OPTIONS --beside)
    endif()
    if(arg_ROOT)
        get_filename_component(root "${arg_ROOT}" ABSOLUTE)
        list(APPEND arg_OPTIONS --root "${root}")
    endif()

    if(TARGET warptune::command AND NOT CMAKE_CROSSCOMPILING AND NOT WARPTUNE_EXECUTABLE)
        set(command $<TARGET_FILE:warptune::command>)
    else()
        find_program(WARPTUNE_EXECUTABLE warptune)
        if(NOT WARPTUNE_EXECUTABLE)
            message(FATAL_ERROR "warptune_add_kernel needs the warptune command; install it, or set WARPTUNE_EXECUTABLE")
        endif()
        set(command ${WARPTUNE_EXECUTABLE})
    endif()

    get_filename_component(database "${arg_DATABASE}" ABSOLUTE)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/warptune_kernels/${target}")
    file(MAKE_DIRECTORY "${folder}")
    set(export ${CMAKE_COMMAND} -E env CUDA_VISIBLE_DEVICES=-1 "${command}" export "${name}" --db "${database}"
        ${arg_OPTIONS})
    set(outputs "${folder}/${arg_OUTPUT}")
    set(commands COMMAND ${export} -o "${folder}/${arg_OUTPUT}")
    if(arg_DECLARATIONS)
        list(APPEND outputs "${folder}/${arg_DECLARATIONS}")
        list(APPEND commands COMMAND ${export} --declarations -o "${folder}/${arg_DECLARATIONS}")
    endif()
    add_custom_command(OUTPUT ${outputs} ${commands} DEPENDS "${database}" "${command}"
                       COMMENT "Exporting the tuned ${name}" VERBATIM)
    target_sources(${target} PRIVATE ${outputs})
    target_include_directories(${target} PRIVATE "${folder}")
    if(NOT arg_ALLOW_STALE)
        _warptune_check_kernel(${target} "${name}" "${folder}/${arg_OUTPUT}" ${export})
    endif()
endfunction()

# Runs on every build, since only the database knows which files the kernel needs. ARGN is the export's command.
function(_warptune_check_kernel target name output)
    set(check ${ARGN} --check)
    get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
    list(FIND languages CUDA cuda_at)
    if(cuda_at GREATER -1)
        string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
        # Each list starts with a word that is no option, so that none is empty.
        separate_arguments(flags UNIX_COMMAND "nvcc ${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${build_type}}")
        string(REPLACE ";" "\n" flags "${flags}")
        set(definitions "$<JOIN:nvcc;$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,\n-D>")
        set(options "$<JOIN:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,\n>")
        set(file "${output}.$<CONFIG>.options")
        file(GENERATE OUTPUT "${file}" CONTENT "${definitions}\n${flags}\n${options}\n"
             CONDITION $<COMPILE_LANGUAGE:CUDA>)
        list(APPEND check --build-options "${file}")
    endif()
    string(SHA1 hash "${output}")
    string(SUBSTRING ${hash} 0 8 hash)
    add_custom_target(warptune_check_${hash} COMMAND ${check} COMMENT "Checking that ${name} is as it was tuned" VERBATIM)
    add_dependencies(${target} warptune_check_${hash})
endfunction()

// The part of libclang's C interface that is used. That interface is stable, so no header of its is needed.
#pragma once

#include <array>
#include <filesystem>
#include <string>

namespace warptune::clang {

struct String {
    const void* data;
    unsigned flags;
};
struct Cursor {
    int kind;
    int extra;
    std::array<const void*, 3> data;
};
struct Type {
    int kind;
    std::array<void*, 2> data;
};
struct Location {
    std::array<const void*, 2> pointers;
    unsigned data;
};
struct Range {
    std::array<const void*, 2> pointers;
    unsigned begin;
    unsigned end;
};
struct UnsavedFile {
    const char* name;
    const char* contents;
    unsigned long size_bytes;
};

enum CursorKind : int {
    unexposed_declaration = 1,
    union_declaration = 3,
    field_declaration = 6,
    function_declaration = 8,
    variable_declaration = 9,
    parameter_declaration = 10,
    method = 21,
    constructor = 24,
    conversion_function = 26,
    base_specifier = 44,
    unexposed_expression = 100,
    name_expression = 101,
    member_expression = 102,
    call_expression = 103,
    integer_literal = 106,
    character_literal = 110,
    parentheses = 111,
    unary_operator = 112,
    subscript = 113,
    binary_operator = 114,
    compound_assignment = 115,
    conditional_operator = 116,
    c_cast = 117,
    initialiser_list = 119,
    statement_expression = 121,
    gnu_null = 123,
    static_conversion = 124,
    reinterpreting_conversion = 126,
    const_conversion = 127,
    functional_cast = 128,
    bool_literal = 130,
    null_literal = 131,
    this_expression = 132,
    size_expression = 136,
    lambda_expression = 144,
    unexposed_statement = 200,
    label_statement = 201,
    compound_statement = 202,
    case_statement = 203,
    default_statement = 204,
    if_statement = 205,
    switch_statement = 206,
    while_statement = 207,
    do_statement = 208,
    for_statement = 209,
    goto_statement = 210,
    indirect_goto_statement = 211,
    continue_statement = 212,
    break_statement = 213,
    return_statement = 214,
    range_for_statement = 225,
    null_statement = 230,
    declaration_statement = 231,
};

enum TypeKind : int {
    bool_type = 3,
    last_unsigned_type = 12,
    last_signed_type = 20,
    double_type = 22,
    pointer_type = 101,
    lvalue_reference_type = 103,
    rvalue_reference_type = 104,
    record_type = 105,
    enum_type = 106,
    array_type = 112,
    incomplete_array_type = 114,
};

inline constexpr int error_severity = 3;
inline constexpr int integer_result = 1;

// Each entry point: its result, its name after `clang_`, and its parameters.
// clang-format off
#define WARPTUNE_LIBCLANG(entry) \
    entry(void*, createIndex, int, int) \
    entry(void, disposeIndex, void*) \
    entry(void*, parseTranslationUnit, void*, const char*, const char* const*, int, UnsavedFile*, unsigned, unsigned) \
    entry(void, disposeTranslationUnit, void*) \
    entry(unsigned, getNumDiagnostics, void*) \
    entry(void*, getDiagnostic, void*, unsigned) \
    entry(int, getDiagnosticSeverity, void*) \
    entry(String, getDiagnosticSpelling, void*) \
    entry(Location, getDiagnosticLocation, void*) \
    entry(const char*, getCString, String) \
    entry(void, disposeString, String) \
    entry(String, getClangVersion) \
    entry(Cursor, getTranslationUnitCursor, void*) \
    entry(unsigned, visitChildren, Cursor, int (*)(Cursor, Cursor, void*), void*) \
    entry(unsigned, isDeclaration, int) \
    entry(unsigned, isExpression, int) \
    entry(unsigned, isStatement, int) \
    entry(int, Cursor_isNull, Cursor) \
    entry(unsigned, equalCursors, Cursor, Cursor) \
    entry(String, getCursorSpelling, Cursor) \
    entry(Cursor, getCursorReferenced, Cursor) \
    entry(Cursor, getCursorDefinition, Cursor) \
    entry(Cursor, getCursorSemanticParent, Cursor) \
    entry(int, Cursor_getNumArguments, Cursor) \
    entry(Cursor, Cursor_getArgument, Cursor, unsigned) \
    entry(Cursor, Cursor_getVarDeclInitializer, Cursor) \
    entry(int, Cursor_hasVarDeclGlobalStorage, Cursor) \
    entry(void*, Cursor_Evaluate, Cursor) \
    entry(int, EvalResult_getKind, void*) \
    entry(long long, EvalResult_getAsLongLong, void*) \
    entry(void, EvalResult_dispose, void*) \
    entry(unsigned, Cursor_isBitField, Cursor) \
    entry(unsigned, Cursor_isAnonymousRecordDecl, Cursor) \
    entry(long long, Cursor_getOffsetOfField, Cursor) \
    entry(unsigned, CXXMethod_isDefaulted, Cursor) \
    entry(unsigned, CXXMethod_isStatic, Cursor) \
    entry(unsigned, CXXMethod_isVirtual, Cursor) \
    entry(int, getCursorBinaryOperatorKind, Cursor) \
    entry(String, getBinaryOperatorKindSpelling, int) \
    entry(int, getCursorUnaryOperatorKind, Cursor) \
    entry(String, getUnaryOperatorKindSpelling, int) \
    entry(Location, getCursorLocation, Cursor) \
    entry(Range, getCursorExtent, Cursor) \
    entry(Location, getRangeStart, Range) \
    entry(Location, getRangeEnd, Range) \
    entry(void, getFileLocation, Location, void**, unsigned*, unsigned*, unsigned*) \
    entry(void*, getFile, void*, const char*) \
    entry(int, Location_isFromMainFile, Location) \
    entry(Type, getCursorType, Cursor) \
    entry(Type, getCursorResultType, Cursor) \
    entry(Type, getCanonicalType, Type) \
    entry(Type, getArgType, Type, unsigned) \
    entry(Type, getUnqualifiedType, Type) \
    entry(Type, getPointeeType, Type) \
    entry(Type, getArrayElementType, Type) \
    entry(Cursor, getTypeDeclaration, Type) \
    entry(Cursor, getSpecializedCursorTemplate, Cursor) \
    entry(String, getTypeSpelling, Type) \
    entry(unsigned, isConstQualifiedType, Type) \
    entry(unsigned, isVolatileQualifiedType, Type) \
    entry(unsigned, isPODType, Type) \
    entry(long long, Type_getSizeOf, Type) \
    entry(long long, Type_getAlignOf, Type) \
    entry(unsigned, Type_visitFields, Type, int (*)(Cursor, void*), void*)
// clang-format on

struct Library {
#define WARPTUNE_MEMBER(Result, name, ...) Result (*name)(__VA_ARGS__) = nullptr;
    WARPTUNE_LIBCLANG(WARPTUNE_MEMBER)
#undef WARPTUNE_MEMBER

    std::filesystem::path resource_folder;  // with clang's own headers, CUDA's wrappers among them

    // Frees the string.
    std::string text(String string) const;
};

// $WARPTUNE_LIBCLANG, else the one that ./run took from conda-forge, else the system's newest. Throws
// std::runtime_error, with a clause that says what is missing.
Library open_library();

}  // namespace warptune::clang

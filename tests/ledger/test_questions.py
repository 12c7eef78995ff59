from unsilent.ledger.questions import Documents, question_in


def test_the_question_is_found_among_documents_however_many_prompts_are_read():
    texts = [f"第{n}号门店的巡检记录 shows {n * 7} faults." for n in range(200)]
    documents = Documents(["", *texts])
    assert {question_in(f"{text}\nSum this up.", documents) for text in texts} == {"Sum this up."}

"""Invitations for colleagues, and tokens for scripts. Each secret is shown once, and not kept."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from protection.errors import UserError
from protection.files import hash_values
from studies.locks import one_at_a_time
from studies.models import Member, Study, Token

INVITATION_DAYS = 7
MAX_MEMBERS = MAX_TOKENS = 100


def list_members() -> QuerySet[Member]:
    """Give the colleagues who have accepted, and the invitations that still work."""
    fresh = Q(created_at__gt=timezone.now() - timedelta(days=INVITATION_DAYS))
    return Member.objects.filter(~Q(user=None) | fresh).select_related("user").order_by("pk")


def invite_colleague(study: Study, role: str, address: str) -> tuple[Member, str]:
    if list_members().filter(study=study).count() >= MAX_MEMBERS:
        raise UserError(f"A study can be shared with up to {MAX_MEMBERS} colleagues.")
    code = secrets.token_urlsafe(24)
    member = study.members.create(role=role, digest=hash_values(code))
    return member, address + reverse("join", args=[code])


def open_invitation(code: str) -> Member:
    return get_object_or_404(list_members(), user=None, digest=hash_values(code))


@one_at_a_time()
def accept_invitation(code: str, user: User) -> Study:
    """Use up an invitation. Its role replaces any that the user had."""
    member = open_invitation(code)
    if member.study.owner == user:
        raise UserError("This is your own study. Send the link to your colleague.")
    member.study.members.filter(user=user).delete()
    member.user, member.digest = user, ""
    member.save()
    return member.study


def change_role(study: Study, number: int, role: str) -> Member:
    member = get_object_or_404(study.members, pk=number)
    member.role = role
    member.save(update_fields=["role"])
    return member


def create_token(user: User, name: str) -> tuple[Token, str]:
    if user.tokens.count() >= MAX_TOKENS:
        raise UserError(f"An account can have up to {MAX_TOKENS} tokens. Revoke one first.")
    key = f"fs_{secrets.token_urlsafe(32)}"
    return user.tokens.create(name=name, digest=hash_values(key)), key


def find_token_user(key: str) -> User | None:
    return User.objects.filter(tokens__digest=hash_values(key), is_active=True).first()
